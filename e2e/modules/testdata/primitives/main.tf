variable "name" {
  type = string
  validation {
    condition     = length(var.name) > 0 && length(var.name) <= 4
    error_message = "The name needs one to four characters."
  }
}

variable "replicas" {
  type    = number
  default = 1
  validation {
    condition     = var.replicas >= 1 && var.replicas <= 10 && floor(var.replicas) == var.replicas
    error_message = "Replicas must be whole, from 1 to 10."
  }
}

variable "public" {
  type    = bool
  default = false
}

variable "ratio" {
  type    = number
  default = 0
  validation {
    condition     = var.ratio + 0.1 <= 0.35
    error_message = "The ratio is too high."
  }
}
