variable "port" {
  type    = number
  default = 443
}
