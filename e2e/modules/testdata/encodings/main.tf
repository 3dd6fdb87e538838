variable "policy" {
  type = string
  validation {
    condition     = try(tostring(jsondecode(var.policy).Version), "") == "1"
    error_message = "The policy needs Version 1."
  }
}

variable "key" {
  type    = string
  default = "aGVsbG8="
  validation {
    condition     = base64encode(base64decode(var.key)) == var.key && var.key != ""
    error_message = "Give text in base64."
  }
}

variable "lifetime" {
  type    = string
  default = "1h"
  validation {
    condition     = formatdate("YYYY", timeadd("2020-01-01T00:00:00Z", var.lifetime)) == "2020"
    error_message = "Give a duration, forwards."
  }
}

variable "owner" {
  type    = set(string)
  default = []
  validation {
    condition     = one(var.owner) == null ? true : index(["a", "b"], one(var.owner)) >= 0
    error_message = "At most one owner, a or b."
  }
}
