variable "flavour" {
  type    = string
  default = "plain"
  validation {
    condition     = var.flavour != "spicy"
    error_message = "Too hot."
  }
}
