variable "flavour" {
  type = number
}
