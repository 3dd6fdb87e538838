# The answer to Backstage's action list. Each input schema is also what the server checks.
actions:
  - id: claimdesk:validate
    name: validate
    pluginId: claimdesk
    title: Validate a change
    description: Gives the cluster's verdict on a change to one resource, and writes nothing.
    attributes: &reads {readOnly: true, destructive: false, idempotent: true}
    schema:
      input: &check
        type: object
        additionalProperties: false
        required: [action, target, kind, name]
        properties:
          <<: &change
            <<: &address
              target: {type: string, description: The target of claimdesk.yaml that holds the resource.}
              kind: {type: string}
              name: {type: string}
              path: {type: string, description: "The resource's file, to pick among namesakes."}
              namespace: {type: string, description: Picks among namesakes in one file.}
            action: {type: string, enum: [create, update, delete]}
            apiVersion: {type: string, description: A create needs it.}
            description: {type: string, description: "Why the change is wanted, for its reviewers."}
            labels: &metadata
              type: object
              description: Keys to set, or with null to remove.
              additionalProperties: {type: [string, "null"]}
            annotations: *metadata
            spec: {type: object, description: "The whole spec: of a create, or with revision of an update."}
            patch: {type: object, description: "A JSON merge patch of the spec, for an update."}
            revision: {type: string, description: "The revision that was edited, from claimdesk:get-resource."}
            digest: {type: string, description: A preview's digest. A request fails unless it does just what was previewed.}
            form:
              type: object
              description: The values of a generated template's form, in place of spec or patch.
              additionalProperties: false
              properties:
                spec: {type: object}
          explain:
            type: boolean
            description: Answer a refusal with valid false and its cause in report, since Backstage does not show a failure's.
      output:
        type: object
        properties: &verdict
          valid: {type: boolean}
          findings:
            type: array
            items:
              type: object
              properties:
                path: {type: string}
                message: {type: string}
                severity: {type: string, enum: [error, warning]}
          report: {type: string, description: "The answer as text, to give to debug:log."}

  - id: claimdesk:preview
    name: preview
    pluginId: claimdesk
    title: Preview a change
    description: Validates a change and shows its diff, its reviews and what it composes. It writes nothing.
    attributes: *reads
    schema:
      input: *check
      output:
        type: object
        properties:
          <<: *verdict
          files:
            type: array
            items: {type: object, properties: {path: {type: string}, diff: {type: string}}}
          composed: {type: array, items: {type: object}}
          digest: {type: string}

  - id: claimdesk:request
    name: request
    pluginId: claimdesk
    title: Request a change
    description: Asks to create, update or delete one resource, as the user who started the task.
    attributes: {readOnly: false, destructive: true, idempotent: true}
    schema:
      input:
        type: object
        additionalProperties: false
        required: [action, target, kind, name]
        properties:
          <<: *change
          taskId: {type: string, description: "The task's id, context.task.id. A task that runs again then gets its first request."}
          wait: {type: boolean, description: "Wait up to ten seconds for the pull request or, where no review is needed, the commit."}
      output: &request
        type: object
        properties:
          id: {type: string, examples: [dry-run]}
          url: {type: string, description: The request's page., examples: ["https://claimdesk.invalid/requests/dry-run"]}
          state: {type: string, description: "pending, approved, merged and, with a connected cluster, applied and ready; or why it stopped.", examples: [pending]}
          rollout:
            type: object
            description: How it fares after the merge, on the connected clusters.
            properties:
              following: {type: boolean}
              stuck: {type: boolean}
              message: {type: string}
              advice: {type: string}
          reason: {type: string, description: "Why the request stopped, or what it waits for.", examples: [""]}
          digest: {type: string}
          commit: {type: string}
          pullRequest:
            type: object
            properties:
              number: {type: integer}
              url: {type: string, examples: ["https://claimdesk.invalid/pulls/dry-run"]}

  - id: claimdesk:get-resource
    name: get-resource
    pluginId: claimdesk
    title: Get a resource
    description: Reads one resource from the repository.
    attributes: *reads
    schema:
      input:
        type: object
        additionalProperties: false
        required: [target, kind, name]
        properties: *address
      output:
        type: object
        properties:
          <<: *address
          apiVersion: {type: string}
          spec: {type: object}
          yaml: {type: string}
          revision: {type: string}
          applied: {type: boolean, description: Whether a Flux Kustomization reaches its file.}
          health: {type: string, description: "ready, progressing, failing, missing or unknown, where a connected cluster applies it."}
          drifted: {type: boolean, description: Whether the live spec differs from Git.}
          status: {type: array, items: {type: object}, description: "For each cluster: the cause of any trouble, the outputs and the tree."}

  - id: claimdesk:get-request
    name: get-request
    pluginId: claimdesk
    title: Get a request
    description: Reads a request's state and timeline.
    attributes: *reads
    schema:
      input:
        type: object
        additionalProperties: false
        required: [id]
        properties:
          id: {type: string}
      output: *request
