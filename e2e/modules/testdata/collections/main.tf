variable "zones" {
  type = list(string)
  validation {
    condition     = length(distinct(var.zones)) == length(var.zones) && length(compact(var.zones)) > 0
    error_message = "Zones must differ."
  }
}

variable "ports" {
  type    = set(number)
  default = []
  validation {
    condition     = length(var.ports) <= 2 && alltrue([for p in var.ports : p > 0])
    error_message = "At most two ports, above zero."
  }
}

variable "tags" {
  type    = map(string)
  default = { team = "none" }
  validation {
    condition     = lookup(var.tags, "team", "") != "" && alltrue([for k in keys(var.tags) : lower(k) == k])
    error_message = "Tags need a team, in lower case."
  }
}

variable "pair" {
  type    = tuple([string, number])
  default = ["a", 1]
}
