variable "anything" {
  validation {
    condition     = can(keys(var.anything)) || can(tolist(var.anything))
    error_message = "Give a collection."
  }
}

variable "items" {
  type    = list(any)
  default = []
}

variable "settings" {
  type    = map(any)
  default = {}
}
