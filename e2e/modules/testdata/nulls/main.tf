variable "strict" {
  type     = string
  nullable = false
}

variable "defaulted" {
  type     = string
  default  = "a"
  nullable = false
  validation {
    condition     = contains(["a", "c"], var.defaulted)
    error_message = "Choose a or c."
  }
}

variable "optional" {
  type    = string
  default = null
  validation {
    condition     = var.optional == null || length(var.optional) < 3
    error_message = "It is too long."
  }
}

variable "quoted" {
  type    = string
  default = null
  validation {
    condition     = var.quoted != "z"
    error_message = "${var.quoted} is not allowed."
  }
}
