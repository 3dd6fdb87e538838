variable "rules" {
  type = list(object({ name = string, from = number, to = optional(number), protocol = optional(string, "tcp"), weight = optional(number, 1) }))
  validation {
    condition     = alltrue([for r in var.rules : coalesce(r.to, r.from) >= r.from])
    error_message = "A range may not run backwards."
  }
  validation {
    condition     = length(toset(var.rules[*].name)) == length(var.rules)
    error_message = "Names must differ."
  }
  validation {
    condition     = sum(var.rules[*].weight) <= 100
    error_message = "The weights add up to more than 100."
  }
  validation {
    condition     = length(setsubtract([for r in var.rules : r.protocol], ["tcp", "udp"])) == 0
    error_message = "Only tcp and udp."
  }
}

variable "pools" {
  type    = map(object({ size = number, taints = optional(list(object({ key = string, effect = optional(string, "NoSchedule") })), []) }))
  default = { main = { size = 1 } }
  validation {
    condition     = anytrue([for name, pool in var.pools : name == "main"])
    error_message = "One pool is named main."
  }
  validation {
    condition     = alltrue(flatten([for pool in values(var.pools) : [for t in pool.taints : t.effect == "NoSchedule"]]))
    error_message = "Only NoSchedule."
  }
}
