variable "bucket" {
  type = string
  validation {
    condition     = can(regex("^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$", var.bucket))
    error_message = "That is not a name for a bucket."
  }
  validation {
    condition     = !startswith(var.bucket, "xn--") && !endswith(var.bucket, "-s3alias") && !strcontains(var.bucket, "..")
    error_message = "That name is reserved."
  }
}

variable "email" {
  type    = string
  default = "a@example.org"
  validation {
    condition     = trimspace(var.email) == var.email && length(regexall("@", var.email)) == 1 && replace(var.email, "/^.*@/", "") == "example.org"
    error_message = "Use an address of example.org."
  }
}

variable "size" {
  type    = string
  default = "1Gi"
  validation {
    condition     = parseint(trimsuffix(var.size, "Gi"), 10) > 0 && length(format("%d", trimsuffix(var.size, "Gi"))) < 5
    error_message = "Give whole gibibytes."
  }
}

variable "emoji" {
  type    = string
  default = "x"
  validation {
    condition     = length(var.emoji) == 1
    error_message = "One character."
  }
}
