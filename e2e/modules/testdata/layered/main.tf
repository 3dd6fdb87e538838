variable "port" {
  type = string
  validation {
    condition     = var.port != 0
    error_message = "Zero is no port."
  }
}

variable "region" {
  type = string
  validation {
    condition     = contains(["north", "south"], var.region)
    error_message = "No such region."
  }
}
