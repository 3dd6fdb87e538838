locals {
  limits = { small = 2, large = 8 }
  limit  = local.limits[var.tier]
}

variable "tier" {
  type     = string
  nullable = false
  validation {
    condition     = contains(keys(local.limits), var.tier)
    error_message = "The tier is one of ${join(", ", keys(local.limits))}."
  }
}

variable "least" {
  type    = number
  default = 1
  validation {
    condition     = var.least <= var.most
    error_message = "least may not be above most."
  }
}

variable "most" {
  type    = number
  default = 2
  validation {
    condition     = var.most <= local.limit
    error_message = "That is too many for the tier."
  }
}
