package backstage

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/santhosh-tekuri/jsonschema/v5"
	"sigs.k8s.io/yaml"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/wire"
)

//go:embed actions.yaml
var actionsYAML []byte

// runner carries out an action on its input, and returns its output.
type runner func(ctx context.Context, user auth.User, input []byte) (any, error)

type action struct {
	input *jsonschema.Schema
	run   runner
}

// typed makes a runner of a function that takes its input decoded.
func typed[In, Out any](run func(context.Context, auth.User, In) (Out, error)) runner {
	return func(ctx context.Context, user auth.User, data []byte) (any, error) {
		input, err := wire.Read[In](bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return run(ctx, user, input)
	}
}

// loadActions fails on a malformed entry, which would otherwise fail every template in Backstage.
func (d *Door) loadActions() (err error) {
	runners := map[string]runner{
		"validate": typed(d.validate), "preview": typed(d.preview), "request": typed(d.request),
		"get-resource": typed(d.getResource), "get-request": typed(d.getRequest),
	}
	var list struct {
		Actions []struct {
			ID, Name string
			Schema   struct{ Input json.RawMessage }
		}
	}
	if d.actionList, err = yaml.YAMLToJSON(actionsYAML); err == nil {
		err = json.Unmarshal(d.actionList, &list)
	}
	if err != nil {
		return fmt.Errorf("read the actions: %w", err)
	}
	d.actions = map[string]action{}
	for _, listed := range list.Actions {
		input, err := jsonschema.CompileString("input.json", string(listed.Schema.Input))
		if err != nil {
			return fmt.Errorf("read the action %s: %w", listed.ID, err)
		}
		d.actions[listed.ID] = action{input, runners[listed.Name]}
	}
	return nil
}

// listActions does not look the user up: Backstage asks before every step of anybody's template.
func (d *Door) listActions(c *gin.Context) error {
	if _, err := d.caller(c.Request); err != nil {
		return err
	}
	c.Data(http.StatusOK, "application/json", d.actionList)
	return nil
}

func (d *Door) invoke(c *gin.Context) error {
	findUser, err := d.caller(c.Request)
	if err != nil {
		return err
	}
	called, found := d.actions[c.Param("id")]
	if !found {
		return refusal.New(refusal.NotFound, "There is no action %.80q.", c.Param("id"))
	}
	data, err := wire.Read[json.RawMessage](c.Request.Body)
	if err != nil {
		return err
	}
	input, err := called.check(data)
	if err != nil {
		return err
	}
	var answer struct {
		Output any `json:"output"`
	}
	user, err := findUser()
	if err == nil {
		answer.Output, err = called.run(c.Request.Context(), user, data)
	}
	if refused, is := errors.AsType[*refusal.Error](err); is && input["explain"] == true && refused.Reason != refusal.Unauthenticated {
		answer.Output, err = explained(refused), nil
	}
	if err == nil {
		c.JSON(http.StatusOK, answer)
	}
	return err
}

// check holds an input against the schema that Backstage was given.
func (a action) check(data []byte) (manifest.Object, error) {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	if err == nil {
		err = a.input.Validate(value)
	}
	if invalid, is := errors.AsType[*jsonschema.ValidationError](err); is {
		for len(invalid.Causes) > 0 {
			invalid = invalid.Causes[0]
		}
		where := cmp.Or(strings.TrimPrefix(invalid.InstanceLocation, "/"), "the input")
		return nil, refusal.New(refusal.Malformed, "The action cannot take %.80s: %.200s.", where, invalid.Message)
	}
	input, _ := value.(manifest.Object)
	return input, err
}
