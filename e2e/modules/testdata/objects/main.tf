variable "backup" {
  type = object({
    schedule = string
    keep     = optional(number, 7)
    target   = optional(object({ bucket = optional(string), class = optional(string, "COLD") }), {})
  })
  validation {
    condition     = var.backup.keep <= 365
    error_message = "Backups are kept for a year at most."
  }
  validation {
    condition     = contains(["COLD", "HOT"], var.backup.target.class)
    error_message = "The class is COLD or HOT."
  }
}
