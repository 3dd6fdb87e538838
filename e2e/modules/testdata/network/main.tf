variable "cidr" {
  type = string
  validation {
    condition     = can(cidrsubnet(var.cidr, 4, 15))
    error_message = "The range is too small."
  }
  validation {
    condition     = can(cidrnetmask(var.cidr))
    error_message = "Only IPv4."
  }
}

variable "host" {
  type    = number
  default = 1
  validation {
    condition     = try(split(".", cidrhost(var.cidr, var.host))[0] == "10", false)
    error_message = "The host is outside 10.0.0.0/8."
  }
}

variable "peers" {
  type    = list(string)
  default = []
  validation {
    condition     = alltrue([for peer in var.peers : cidrcontains(var.cidr, peer)])
    error_message = "Peers must lie in the range."
  }
}
