package forge

// Protection is what a branch's rules do for review, as far as Claimdesk's account can see them.
type Protection struct {
	// Protected reports that any rule covers the branch.
	Protected bool
	// RequiresStatus reports that a pull request cannot be merged while StatusContext has not passed.
	RequiresStatus bool
	// Exempt reports that Claimdesk's own account can push past the rules.
	Exempt bool
	// CannotMerge reports that the forge says that the account may not merge. Only the Gitea client asks.
	CannotMerge bool
}
