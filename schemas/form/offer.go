package form

// offer turns a text box into a choice among names, and brings it into view.
func (c *Control) offer(names []string) {
	if c.Widget == Text && c.Text != "" {
		c.Text = choiceText(c.Text)
	}
	c.Widget, c.Open, c.Required, c.MayBeLines, c.EmptyAs = Choice, true, false, false, ""
	for _, name := range names {
		c.Options = append(c.Options, Option{Value: choiceText(name), Label: name})
	}
}
