package schemas

import "slices"

// Outputs lists the status fields that a kind's definition declares, without those that only controllers read.
func (k *Kind) Outputs() []*Field {
	status := k.root.Property("status")
	if status == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(status.Fields), func(field *Field) bool {
		return slices.Contains([]string{"conditions", "observedGeneration", "crossplane", "connectionDetails", "claimConditionTypes"}, field.Name)
	})
}

// HasConditions reports whether a kind's status can hold conditions.
func (k *Kind) HasConditions() bool {
	status := k.root.Property("status")
	return status != nil && (status.Schema.XPreserveUnknownFields || status.Property("conditions") != nil)
}
