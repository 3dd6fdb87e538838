variable "cidr" {
  description = "The network's address range, such as 10.20.0.0/16."
  type        = string

  validation {
    condition     = can(cidrsubnet(var.cidr, 4, 0)) && startswith(var.cidr, "10.")
    error_message = "Give a range within 10.0.0.0/8, such as 10.20.0.0/16."
  }
}

variable "zones" {
  description = "How many availability zones get a subnet."
  type        = number
  default     = 2
  nullable    = false

  validation {
    condition     = contains([1, 2, 3], var.zones)
    error_message = "A network spans one, two or three zones."
  }
}

variable "flow_logs" {
  description = "Whether and where traffic is logged."
  type = object({
    bucket  = string
    traffic = optional(string, "REJECT")
  })
  default = null
}

variable "tags" {
  description = "Added to the network and its subnets."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "name" {
  type = string
}

variable "region" {
  type = string
}
