openapi: 3.1.0
info:
  title: Garage
  version: 0.1.0
  license: {name: MIT, identifier: MIT}
  description: |
    Every route is served under `/api/v1` and at the root. An empty body reads as `{}`. An unknown field is refused with 400,
    which names the nearest known one. The fields that a GET of a resource returns may be sent back.
    `x-scope` is the least scope that an operation needs: `read`, then `run`, then `admin`.
    Times named `*_at` are ISO 8601; those typed as integers are epoch milliseconds.
servers:
  - url: http://127.0.0.1:4271/api/v1
security:
  - bearer: []
  - query: []

paths:
  /:
    get:
      operationId: greet
      summary: Name the service
      security: []
      responses:
        "200": {description: The service, content: {application/json: {schema: {$ref: "#/components/schemas/Greeting"}}}}
        default: {$ref: "#/components/responses/Error"}
  /health:
    get:
      operationId: health
      summary: Say whether the server is up
      security: []
      responses:
        "200": {description: It is, content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        default: {$ref: "#/components/responses/Error"}
  /resume:
    post:
      operationId: resume
      summary: End the pause that follows a restore, and resume turns, tasks, automations, webhooks and the mirror
      x-scope: admin
      responses:
        "200":
          description: The server is not paused
          content: {application/json: {schema: {type: object, required: [paused], properties: {paused: {type: boolean}}}}}
        default: {$ref: "#/components/responses/Error"}
  /version:
    get:
      operationId: version
      summary: Give the version
      security: []
      responses:
        "200": {description: The version, content: {application/json: {schema: {$ref: "#/components/schemas/Version"}}}}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: metrics
      summary: Give the server's figures to Prometheus. The `metrics` setting can lower the scope.
      x-scope: admin
      responses:
        "200": {description: The figures, content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}
  /openapi.yaml:
    get:
      operationId: openapi
      summary: Give this document
      security: []
      responses:
        "200": {description: The document, content: {application/yaml: {}}}
        default: {$ref: "#/components/responses/Error"}
  /openapi.json:
    get:
      operationId: openapiJson
      summary: Give this document as JSON
      security: []
      responses:
        "200": {description: The document, content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Error"}

  /auth/status:
    get:
      operationId: authStatus
      summary: Say whether password login is enabled
      security: []
      responses:
        "200": {description: The status, content: {application/json: {schema: {$ref: "#/components/schemas/AuthStatus"}}}}
        default: {$ref: "#/components/responses/Error"}
  /auth/login:
    post:
      operationId: login
      summary: Trade the admin's password for a token that acts as an admin key for 12 hours
      security: []
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Login"}}}}
      responses:
        "200": {description: The token, content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}}
        default: {$ref: "#/components/responses/Error"}
  /auth/me:
    get:
      operationId: me
      summary: Describe the caller
      x-scope: read
      responses:
        "200": {description: The caller, content: {application/json: {schema: {$ref: "#/components/schemas/Me"}}}}
        default: {$ref: "#/components/responses/Error"}
  /keys:
    get:
      operationId: listKeys
      summary: List all keys, newest first, revoked ones included
      x-scope: admin
      responses:
        "200": {$ref: "#/components/responses/Keys"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: mintKey
      summary: Make a key
      x-scope: admin
      requestBody: {$ref: "#/components/requestBodies/NewKey"}
      responses:
        "201": {$ref: "#/components/responses/MintedKey"}
        default: {$ref: "#/components/responses/Error"}
  /keys/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    delete:
      operationId: revokeKey
      summary: Revoke a key, at once and on open streams too
      x-scope: admin
      responses:
        "200": {description: Revoked, content: {application/json: {schema: {$ref: "#/components/schemas/Revoked"}}}}
        default: {$ref: "#/components/responses/Error"}

  /namespaces:
    get:
      operationId: listNamespaces
      summary: List namespaces, the default one first and then by name
      x-scope: admin
      responses:
        "200": {description: The namespaces, content: {application/json: {schema: {$ref: "#/components/schemas/Namespaces"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createNamespace
      summary: Make a namespace. Its id is `ns_` and its slug; a slug that is taken gets `-2`, `-3` and so on
      x-scope: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewNamespace"}}}}
      responses:
        "201": {$ref: "#/components/responses/Namespace"}
        default: {$ref: "#/components/responses/Error"}
  /namespaces/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getNamespace
      summary: Show a namespace
      x-scope: admin
      responses:
        "200": {$ref: "#/components/responses/Namespace"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteNamespace
      summary: Delete a namespace, revoking its keys and stopping its sessions
      x-scope: admin
      parameters:
        - {name: data, in: query, description: Remove its database and workspaces too, schema: {type: boolean}}
      responses:
        "200": {description: Deleted, content: {application/json: {schema: {$ref: "#/components/schemas/DeletedNamespace"}}}}
        default: {$ref: "#/components/responses/Error"}
  /namespaces/{id}/keys:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: listNamespaceKeys
      summary: List a namespace's keys
      x-scope: admin
      responses:
        "200": {$ref: "#/components/responses/Keys"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: mintNamespaceKey
      summary: Make a key bound to the namespace. It cannot have `admin`
      x-scope: admin
      requestBody: {$ref: "#/components/requestBodies/NewKey"}
      responses:
        "201": {$ref: "#/components/responses/MintedKey"}
        default: {$ref: "#/components/responses/Error"}

  /sessions:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listSessions
      summary: List sessions, latest activity first
      x-scope: read
      parameters:
        - {name: state, in: query, schema: {$ref: "#/components/schemas/SessionState"}}
        - {name: needs_input, in: query, description: Whether a slot is open, schema: {type: boolean}}
        - {name: q, in: query, description: "Text in the id or the title, in any letter case", schema: {type: string}}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/before"}
      responses:
        "200": {$ref: "#/components/responses/Sessions"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createSession
      summary: Make a session
      x-scope: run
      parameters: [{$ref: "#/components/parameters/idempotencyKey"}]
      requestBody: {$ref: "#/components/requestBodies/NewSession"}
      responses:
        "201": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getSession
      summary: Show a session
      x-scope: read
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteSession
      summary: Delete a session, aborting any turn
      x-scope: run
      parameters:
        - {name: workspace, in: query, description: "Remove its folder too, if that is under the workspace root and no other session uses it", schema: {type: boolean}}
        - {name: discard_unmerged_changes, in: query, description: "Without it, a delegation whose changes are not in its repo's default branch is refused with 409", schema: {type: boolean}}
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/messages:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: sendMessage
      summary: Queue a message. Messages run in order, one turn each
      x-scope: run
      parameters: [{$ref: "#/components/parameters/idempotencyKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewMessage"}}}}
      responses:
        "200": {description: "With `wait`: the turn ended well or was aborted", content: {application/json: {schema: {$ref: "#/components/schemas/TurnReport"}}}}
        "202": {description: "Stored, and the session is busy", content: {application/json: {schema: {$ref: "#/components/schemas/Accepted"}}}}
        "502": {description: "With `wait`: the turn failed, or is still running after `timeout_ms`", content: {application/json: {schema: {$ref: "#/components/schemas/TurnReport"}}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/abort:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: abortTurn
      summary: End the running turn and every process in the sandbox. The queue carries on
      x-scope: run
      responses:
        "200": {description: "Aborted, or there was no turn", content: {application/json: {schema: {$ref: "#/components/schemas/Aborted"}}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/result:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getResult
      summary: Give the latest answer and how the last turn ended
      x-scope: read
      parameters:
        - {name: wait_ms, in: query, description: "Wait up to this long, and 10 minutes at most, for the session to stop being busy", schema: {type: integer, minimum: 0}}
      responses:
        "200": {description: The result, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/history:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getHistory
      summary: Give the transcript, oldest first. A page is the latest `limit` turns before `before`
      x-scope: read
      parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/before"}]
      responses:
        "200": {description: The transcript, content: {application/json: {schema: {$ref: "#/components/schemas/History"}}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/slots:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listSlots
      summary: List the questions that wait for a person
      x-scope: read
      responses:
        "200": {description: The open slots, content: {application/json: {schema: {$ref: "#/components/schemas/Slots"}}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/slots/{slotId}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: answerSlot
      summary: Answer an open slot. Any other is 404
      x-scope: run
      parameters: [{name: slotId, in: path, required: true, schema: {type: string}}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SlotAnswer"}}}}
      responses:
        "200": {description: Answered, content: {application/json: {schema: {$ref: "#/components/schemas/ResolvedSlot"}}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/permission-mode:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: setPermissionMode
      summary: Set the mode for tool calls from now on
      x-scope: run
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [mode], properties: {mode: {$ref: "#/components/schemas/PermissionMode"}}}}}}
      responses:
        "200": {description: Set, content: {application/json: {schema: {type: object, required: [permission_mode], properties: {permission_mode: {$ref: "#/components/schemas/PermissionMode"}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/permissions:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listGrants
      summary: List the approvals and denials that the session remembers
      x-scope: read
      responses:
        "200": {description: The grants, content: {application/json: {schema: {$ref: "#/components/schemas/Grants"}}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/permissions/{key}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    delete:
      operationId: revokeGrant
      summary: Forget an approval or a denial
      x-scope: run
      parameters: [{name: key, in: path, required: true, schema: {type: string}}]
      responses:
        "204": {description: Forgotten}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/credentials:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: setCredentials
      summary: Run the session on a provider key of its own, which is kept in memory only
      x-scope: run
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Credentials"}}}}
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: clearCredentials
      summary: Go back to the server's keys
      x-scope: run
      responses:
        "204": {description: Cleared}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/files:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listFiles
      summary: List the files in the workspace's `uploads/`, at any depth
      x-scope: read
      parameters:
        - {name: pull, in: query, description: "With storage enabled, first fetch the objects that are missing here", schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/Files"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: uploadFiles
      summary: Store every file part under its filename, which may contain folders. Overwrites
      x-scope: run
      requestBody: {$ref: "#/components/requestBodies/Files"}
      responses:
        "201": {$ref: "#/components/responses/Files"}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/files/{path}:
    parameters:
      - {$ref: "#/components/parameters/id"}
      - {$ref: "#/components/parameters/namespace"}
      - {$ref: "#/components/parameters/path"}
    get:
      operationId: downloadFile
      summary: Give a file's bytes, as an attachment
      x-scope: read
      responses:
        "200": {description: The bytes, content: {"*/*": {}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteFile
      summary: Delete a file, or a folder with all that is in it
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/events:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: streamEvents
      summary: Stream the session's events, as a WebSocket if the request upgrades and otherwise as server-sent events
      x-scope: read
      parameters:
        - {name: after, in: query, description: "A frame's `cursor`: replay what followed it, in place of the snapshot", schema: {type: integer, minimum: 0}}
        - {name: Last-Event-ID, in: header, description: "As `after`, and ahead of it", schema: {type: integer, minimum: 0}}
      responses:
        "101": {description: "A WebSocket. Each text frame is a Frame, and the client may send a SocketCommand"}
        "200": {description: The data of each event is a Frame, content: {text/event-stream: {schema: {$ref: "#/components/schemas/Frame"}}}}
        default: {$ref: "#/components/responses/Error"}

  /workspaces:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listWorkspaces
      summary: List workspaces by name
      x-scope: read
      responses:
        "200": {description: The workspaces, content: {application/json: {schema: {$ref: "#/components/schemas/Workspaces"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createWorkspace
      summary: Make or attach a workspace, and run a template in it
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewWorkspace"}}}}
      responses:
        "201": {description: The workspace; the existing one if its path is known, content: {application/json: {schema: {$ref: "#/components/schemas/Workspace"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getWorkspace
      summary: Show a workspace with its sessions
      x-scope: read
      responses:
        "200": {description: The workspace, content: {application/json: {schema: {$ref: "#/components/schemas/Workspace"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteWorkspace
      summary: Forget a workspace. Its folder and sessions stay unless asked for. 409 while an agent or a room is given it, or a seat would outlive it
      x-scope: run
      parameters:
        - {name: sessions, in: query, description: "Delete its sessions too", schema: {type: boolean}}
        - {name: files, in: query, description: "Remove its folder too. Refused for an attached folder, or while a session uses it", schema: {type: boolean}}
        - {name: discard_unmerged_changes, in: query, description: "Without it, a delegation whose changes are not in its repo's default branch is refused with 409", schema: {type: boolean}}
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/sessions:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listWorkspaceSessions
      summary: List a workspace's sessions
      x-scope: read
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/before"}
      responses:
        "200": {$ref: "#/components/responses/Sessions"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createWorkspaceSession
      summary: Create a session in the workspace
      x-scope: run
      parameters:
        - {$ref: "#/components/parameters/idempotencyKey"}
      requestBody: {$ref: "#/components/requestBodies/NewSession"}
      responses:
        "201": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}

  /templates:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listTemplates
      summary: List the catalog by name, and what is broken in it
      x-scope: read
      responses:
        "200": {description: The catalog, content: {application/json: {schema: {$ref: "#/components/schemas/Templates"}}}}
        default: {$ref: "#/components/responses/Error"}
  /templates/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getTemplate
      summary: Give a template with its placeholders unfilled
      x-scope: read
      responses:
        "200": {description: The template, content: {application/json: {schema: {$ref: "#/components/schemas/Template"}}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putTemplate
      summary: Store a template of the namespace's own, ahead of all other sources
      x-scope: run
      requestBody: {required: true, content: {application/json: {schema: {$ref: template.schema.json}}}}
      responses:
        "200": {description: The template, content: {application/json: {schema: {$ref: "#/components/schemas/Template"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteTemplate
      summary: Delete a stored template
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /template.schema.json:
    get:
      operationId: templateSchema
      summary: Give the JSON Schema of a template
      security: []
      responses:
        "200": {description: The schema, content: {application/schema+json: {}}}
        default: {$ref: "#/components/responses/Error"}
  /namespaces/{id}/template-registry:
    parameters: [{$ref: "#/components/parameters/id"}]
    put:
      operationId: putTemplateRegistry
      summary: Give a namespace its own registry of templates, in place of any that it has
      x-scope: admin
      requestBody: {content: {application/json: {schema: {type: object, required: [url], properties: {url: {type: string}, headers: {type: object, additionalProperties: {type: string}}}}}}}
      responses:
        "200": {description: The namespace, content: {application/json: {schema: {$ref: "#/components/schemas/Namespace"}}}}
        default: {$ref: "#/components/responses/Error"}
  /namespaces/{id}/grants:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getGrants
      summary: Show what a namespace's own templates and params may use of the server's
      x-scope: admin
      responses:
        "200": {description: The grants, content: {application/json: {schema: {$ref: "#/components/schemas/TemplateGrants"}}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putGrants
      summary: Replace them
      x-scope: admin
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/TemplateGrants"}}}}
      responses:
        "200": {description: The grants, content: {application/json: {schema: {$ref: "#/components/schemas/TemplateGrants"}}}}
        default: {$ref: "#/components/responses/Error"}

  /tasks:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listTasks
      summary: List tasks, newest first
      x-scope: read
      parameters:
        - {name: type, in: query, schema: {type: string}}
        - {name: status, in: query, description: "Works out the status of every task of the type", schema: {$ref: "#/components/schemas/TaskStatus"}}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/before"}
      responses:
        "200": {description: The tasks, content: {application/json: {schema: {$ref: "#/components/schemas/Tasks"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: submitTask
      summary: Submit a task. Provisioning follows, so bad params make a failed task
      x-scope: run
      parameters:
        - {$ref: "#/components/parameters/idempotencyKey"}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewTask"}}}}
      responses:
        "202": {description: It is on disk, content: {application/json: {schema: {$ref: "#/components/schemas/SubmittedTask"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/types:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listTaskTypes
      summary: List the templates, less the params that the operator manages
      x-scope: read
      responses:
        "200": {description: The types, content: {application/json: {schema: {$ref: "#/components/schemas/TaskTypes"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getTask
      summary: Show a task
      x-scope: read
      parameters:
        - {name: wait_ms, in: query, description: "Hold the request until the task needs input, is staged or has ended; at most 10 minutes", schema: {type: integer, minimum: 0}}
      responses:
        "200": {description: The task, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteTask
      summary: Delete a task with its session and workspace
      x-scope: run
      parameters:
        - {name: discard_unmerged_changes, in: query, description: "Without it, a delegation whose changes are not in its repo's default branch is refused with 409", schema: {type: boolean}}
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/start:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: startTask
      summary: Start a staged task
      x-scope: run
      responses:
        "202": {description: Started, content: {application/json: {schema: {$ref: "#/components/schemas/TaskReceipt"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/messages:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: followUpTask
      summary: Send a follow-up, in the same workspace and conversation
      x-scope: run
      parameters:
        - {$ref: "#/components/parameters/idempotencyKey"}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/FollowUp"}}}}
      responses:
        "202": {description: Queued, content: {application/json: {schema: {$ref: "#/components/schemas/TaskReceipt"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/answers:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: answerTask
      summary: Answer an open question
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/TaskAnswer"}}}}
      responses:
        "200": {description: Answered, content: {application/json: {schema: {$ref: "#/components/schemas/ResolvedQuestion"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/deliveries:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listDeliveries
      summary: List a task's webhooks, oldest first
      x-scope: read
      responses:
        "200": {description: The webhooks, content: {application/json: {schema: {$ref: "#/components/schemas/Deliveries"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/files:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listTaskFiles
      summary: List a task's results. 404 until it is provisioned
      x-scope: read
      parameters:
        - {name: pull, in: query, description: "With storage enabled, first fetch the objects that are missing here", schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/Files"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: uploadTaskFiles
      summary: Store each file part under its filename
      x-scope: run
      requestBody: {$ref: "#/components/requestBodies/Files"}
      responses:
        "201": {$ref: "#/components/responses/Files"}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/files/{path}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}, {$ref: "#/components/parameters/path"}]
    get:
      operationId: downloadTaskFile
      summary: Download a file
      x-scope: read
      responses:
        "200": {description: The bytes, content: {"*/*": {}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteTaskFile
      summary: Delete a file or a folder
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/inputs:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listTaskInputs
      summary: List a task's inputs. 404 until it is provisioned
      x-scope: read
      responses:
        "200": {$ref: "#/components/responses/Files"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: uploadTaskInputs
      summary: Store each file part under its filename
      x-scope: run
      requestBody: {$ref: "#/components/requestBodies/Files"}
      responses:
        "201": {$ref: "#/components/responses/Files"}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/inputs/{path}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}, {$ref: "#/components/parameters/path"}]
    get:
      operationId: downloadTaskInput
      summary: Download a file
      x-scope: read
      responses:
        "200": {description: The bytes, content: {"*/*": {}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteTaskInput
      summary: Delete a file or a folder
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /webhook-secret:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getWebhookSecret
      summary: Give the secret that signs the namespace's webhooks
      x-scope: run
      responses:
        "200": {description: The secret, content: {application/json: {schema: {$ref: "#/components/schemas/WebhookSecret"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: rotateWebhookSecret
      summary: Replace it. The old one signs too for a day
      x-scope: run
      responses:
        "200": {description: The new secret, content: {application/json: {schema: {$ref: "#/components/schemas/WebhookSecret"}}}}
        default: {$ref: "#/components/responses/Error"}

  /usage:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getUsage
      summary: Roll the ledger up, dearest first. Deleted sessions are included
      x-scope: read
      parameters:
        - {name: from, in: query, description: A UTC date or a time, schema: {type: string}}
        - {name: to, in: query, description: "A UTC date, which is included, or a time, which is not", schema: {type: string}}
        - {name: period, in: query, schema: {enum: [day, month], default: day}}
      responses:
        "200": {description: The usage, content: {application/json: {schema: {$ref: "#/components/schemas/Usage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /usage.csv:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: exportUsage
      summary: Give a row for each model call, oldest first
      x-scope: read
      parameters:
        - {name: from, in: query, description: A UTC date or a time, schema: {type: string}}
        - {name: to, in: query, description: "A UTC date, which is included, or a time, which is not", schema: {type: string}}
      responses:
        "200": {description: The rows, content: {text/csv: {}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/usage:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getSessionUsage
      summary: Give a session's usage by model
      x-scope: read
      responses:
        "200": {description: The usage, content: {application/json: {schema: {$ref: "#/components/schemas/SessionUsage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /namespaces/{id}/limits:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getLimits
      summary: Show a namespace's limits
      x-scope: admin
      responses:
        "200": {description: The limits, content: {application/json: {schema: {$ref: "#/components/schemas/Limits"}}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putLimits
      summary: Replace them. What is left out is unlimited
      x-scope: admin
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Limits"}}}}
      responses:
        "200": {description: The limits, content: {application/json: {schema: {$ref: "#/components/schemas/Limits"}}}}
        default: {$ref: "#/components/responses/Error"}
  /audit:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listAudit
      summary: List changes and refusals, newest first
      x-scope: read
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}}
        - {$ref: "#/components/parameters/before"}
        - {name: actor, in: query, description: "A key's name, or seat:<workspace id>", schema: {type: string}}
      responses:
        "200": {description: The entries, content: {application/json: {schema: {$ref: "#/components/schemas/Audit"}}}}
        default: {$ref: "#/components/responses/Error"}
  /events:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: watchNamespace
      summary: Watch the states of the namespace's sessions and tasks, from now on
      x-scope: read
      responses:
        "200": {description: The data of each event is a FeedFrame, content: {text/event-stream: {schema: {$ref: "#/components/schemas/FeedFrame"}}}}
        default: {$ref: "#/components/responses/Error"}
  /storage:
    get:
      operationId: getStorage
      summary: Show the S3 mirror's settings
      x-scope: admin
      responses:
        "200": {description: The settings, content: {application/json: {schema: {$ref: "#/components/schemas/Storage"}}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putStorage
      summary: Change them. An omitted field is kept, and null or an empty string clears one
      x-scope: admin
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewStorage"}}}}
      responses:
        "200": {description: The settings, content: {application/json: {schema: {$ref: "#/components/schemas/Storage"}}}}
        default: {$ref: "#/components/responses/Error"}

  /sessions/{id}/plan:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getPlan
      summary: Give the active agent's plan
      x-scope: read
      responses:
        "200": {description: The plan, content: {application/json: {schema: {$ref: "#/components/schemas/CurrentPlan"}}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/tasks:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getChecklist
      summary: Give the active agent's checklist
      x-scope: read
      responses:
        "200": {description: The checklist, content: {application/json: {schema: {$ref: "#/components/schemas/Checklist"}}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/extensions:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listExtensions
      summary: List the commands, skills and subagents that a message can name
      x-scope: read
      responses:
        "200": {description: The names, content: {application/json: {schema: {$ref: "#/components/schemas/Extensions"}}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/profile:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: setProfile
      summary: Go on with another profile. A running turn is aborted
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewSessionProfile"}}}}
      responses:
        "200": {description: Changed, content: {application/json: {schema: {$ref: "#/components/schemas/CurrentProfile"}}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/agents:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listAgents
      summary: Give the roster
      x-scope: read
      responses:
        "200": {description: The roster, content: {application/json: {schema: {$ref: "#/components/schemas/Roster"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: addAgent
      summary: Add an agent and make it active. A running turn is aborted
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewAgent"}}}}
      responses:
        "200": {description: The roster, content: {application/json: {schema: {$ref: "#/components/schemas/Roster"}}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/agents/{agentId}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}, {name: agentId, in: path, required: true, schema: {type: string}}]
    post:
      operationId: switchAgent
      summary: Make an agent active. An unknown one changes nothing
      x-scope: run
      responses:
        "200": {description: The roster, content: {application/json: {schema: {$ref: "#/components/schemas/Roster"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: removeAgent
      summary: Remove an agent other than main
      x-scope: run
      responses:
        "200": {description: The roster, content: {application/json: {schema: {$ref: "#/components/schemas/Roster"}}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/checkpoints:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listCheckpoints
      summary: List checkpoints, oldest first
      x-scope: read
      responses:
        "200": {description: The checkpoints, content: {application/json: {schema: {$ref: "#/components/schemas/Checkpoints"}}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/diff:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: diff
      summary: Give a patch from a checkpoint to now
      x-scope: read
      parameters:
        - {name: from, in: query, description: By default the first, schema: {type: string}}
      responses:
        "200": {description: A patch that git apply takes, content: {text/x-diff: {}}}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/rewind:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: rewind
      summary: Put the files and the conversation back. 409 while busy, or if the workspace is shared
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Rewind"}}}}
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}
  /sessions/{id}/fork:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: fork
      summary: Copy the session and its workspace, as they are or as of a checkpoint
      x-scope: run
      parameters:
        - {$ref: "#/components/parameters/idempotencyKey"}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Fork"}}}}
      responses:
        "201": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}

  /workspaces/{id}/mcp:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listMcpServers
      summary: List a workspace's MCP servers, without their secrets
      x-scope: read
      responses:
        "200": {description: The servers, content: {application/json: {schema: {$ref: "#/components/schemas/McpProviders"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: installMcpServer
      summary: Connect to an MCP server and store it with its tools, in place of any of that name
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewMcpServer"}}}}
      responses:
        "201": {description: How its tools changed, content: {application/json: {schema: {$ref: "#/components/schemas/McpDiff"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/mcp/sync:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: syncMcpServers
      summary: List every MCP server's tools again. One that fails keeps its old list
      x-scope: run
      responses:
        "200": {description: A result for each server, content: {application/json: {schema: {$ref: "#/components/schemas/McpDiffs"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/mcp/{provider}/sync:
    parameters: [{$ref: "#/components/parameters/id"}, {name: provider, in: path, required: true, schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: syncMcpServer
      summary: List one MCP server's tools again
      x-scope: run
      responses:
        "200": {description: How its tools changed, content: {application/json: {schema: {$ref: "#/components/schemas/McpDiff"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/mcp/{provider}:
    parameters: [{$ref: "#/components/parameters/id"}, {name: provider, in: path, required: true, schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    delete:
      operationId: removeMcpServer
      summary: Remove an MCP server, if it is there
      x-scope: run
      responses:
        "204": {description: Removed}
        default: {$ref: "#/components/responses/Error"}

  /models/catalog:
    get:
      operationId: getModelCatalog
      summary: The known providers and the adapters
      x-scope: read
      responses:
        "200": {description: The catalog, content: {application/json: {schema: {$ref: "#/components/schemas/ModelCatalog"}}}}
        default: {$ref: "#/components/responses/Error"}
  /models/reasoning-options:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listReasoningOptions
      summary: The reasoning settings that a model takes
      x-scope: read
      parameters:
        - {name: provider, in: query, required: true, schema: {type: string}}
        - {name: model, in: query, required: true, schema: {type: string}}
      responses:
        "200": {description: The options; none if the model does not reason, content: {application/json: {schema: {$ref: "#/components/schemas/ReasoningOptions"}}}}
        default: {$ref: "#/components/responses/Error"}
  /models/providers:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listProviders
      summary: The stored providers, inherited ones too
      x-scope: read
      responses:
        "200": {description: The providers, content: {application/json: {schema: {$ref: "#/components/schemas/Providers"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: putProvider
      summary: Store a provider, keeping what is left out
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewProvider"}}}}
      responses:
        "201": {description: The provider, content: {application/json: {schema: {$ref: "#/components/schemas/Provider"}}}}
        default: {$ref: "#/components/responses/Error"}
  /models/providers/{id}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    delete:
      operationId: deleteProvider
      summary: Delete a provider and its profiles
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /models/providers/{id}/models:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listProviderModels
      summary: Ask a provider for its models
      x-scope: read
      responses:
        "200": {description: The models, content: {application/json: {schema: {$ref: "#/components/schemas/ProviderModels"}}}}
        default: {$ref: "#/components/responses/Error"}
  /models/profiles:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listProfiles
      summary: The profiles, the active one first
      x-scope: read
      responses:
        "200": {description: The profiles, content: {application/json: {schema: {$ref: "#/components/schemas/Profiles"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: putProfile
      summary: Store a profile, replacing one of the same id
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewProfile"}}}}
      responses:
        "201": {description: The profile, content: {application/json: {schema: {$ref: "#/components/schemas/Profile"}}}}
        default: {$ref: "#/components/responses/Error"}
  /models/profiles/{id}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    delete:
      operationId: deleteProfile
      summary: Delete a profile
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /models/profiles/{id}/activate:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: activateProfile
      summary: Make a profile the active one
      x-scope: run
      responses:
        "200": {description: The active profile, content: {application/json: {schema: {$ref: "#/components/schemas/ActiveProfile"}}}}
        default: {$ref: "#/components/responses/Error"}
  /models/profiles/{id}/reasoning:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: setProfileReasoning
      summary: Change a profile's reasoning, and so its id
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewReasoning"}}}}
      responses:
        "200": {description: The profile, content: {application/json: {schema: {$ref: "#/components/schemas/Profile"}}}}
        default: {$ref: "#/components/responses/Error"}

  /repos:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listRepos
      summary: List the repos open to delegations
      x-scope: read
      responses:
        "200": {description: The repos, content: {application/json: {schema: {$ref: "#/components/schemas/Repos"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: registerRepo
      summary: Register a repo, or replace one
      x-scope: admin
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewRepo"}}}}
      responses:
        "201": {description: The repo, content: {application/json: {schema: {$ref: "#/components/schemas/Repo"}}}}
        default: {$ref: "#/components/responses/Error"}
  /repos/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getRepo
      summary: Show a repo
      x-scope: read
      responses:
        "200": {description: The repo, content: {application/json: {schema: {$ref: "#/components/schemas/Repo"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteRepo
      summary: Forget a repo
      x-scope: admin
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /bundles:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    post:
      operationId: uploadBundle
      summary: Upload a git bundle with one ref and its whole history, to delegate on
      x-scope: run
      requestBody: {required: true, content: {application/octet-stream: {}}}
      responses:
        "201": {description: Stored, content: {application/json: {schema: {$ref: "#/components/schemas/Bundle"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/cancel:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: cancelTask
      summary: Stop a task in whatever state it is. Its workspace stays
      x-scope: run
      responses:
        "200": {description: The task, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/details:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getDetails
      summary: Give a page of a delegation's patch, logs or activity
      x-scope: read
      parameters:
        - {name: kind, in: query, schema: {type: string, enum: [activity, diff, test_log, setup_log, baseline_log, original_test_log, final_message, raw_events, stderr]}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0}}
        - {name: max_bytes, in: query, schema: {type: integer, minimum: 1024, maximum: 65536, default: 16384}}
      responses:
        "200": {description: The page, content: {application/json: {schema: {$ref: "#/components/schemas/Details"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/patch:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getPatch
      summary: Give a delegation's whole patch, for git apply
      x-scope: read
      responses:
        "200": {description: The bytes, content: {"*/*": {}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/handoff:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: updateHandoff
      summary: Change a finished delegation's handoff. A state that needs approval or input parks it
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Handoff"}}}}
      responses:
        "200": {description: The task, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/cleanup:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: cleanUpTask
      summary: Remove a delegation's workspace, keeping its patch
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Cleanup"}}}}
      responses:
        "200": {description: Removed, content: {application/json: {schema: {$ref: "#/components/schemas/Cleaned"}}}}
        default: {$ref: "#/components/responses/Error"}
  /retention/sweep:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    post:
      operationId: sweep
      summary: Clean up and delete old delegations now
      x-scope: admin
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Sweep"}}}}
      responses:
        "200": {description: The ids, content: {application/json: {schema: {$ref: "#/components/schemas/Swept"}}}}
        default: {$ref: "#/components/responses/Error"}

  /mcp:
    post:
      operationId: serveMcp
      summary: Garage as an MCP server. Each tool needs the scope of the routes that it calls.
      x-scope: read
      requestBody: {description: "A JSON-RPC message of at most 4 MiB. A fault in it is a JSON-RPC error, which may have status 400 or 404.", content: {application/json: {schema: {type: [object, array]}}}}
      responses:
        "200": {description: A JSON-RPC response, content: {application/json: {schema: {type: [object, array]}}}}
        "202": {description: A notification was accepted}
        default: {$ref: "#/components/responses/Error"}

  /agents:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listNamedAgents
      summary: List the named agents, oldest first
      x-scope: read
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/before"}
      responses:
        "200": {description: The agents, content: {application/json: {schema: {$ref: "#/components/schemas/NamedAgents"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createNamedAgent
      summary: Create a named agent, with its lasting session
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NamedAgentFields"}}}}
      responses:
        "201": {description: The agent, content: {application/json: {schema: {$ref: "#/components/schemas/NamedAgent"}}}}
        default: {$ref: "#/components/responses/Error"}
  /agents/{ref}:
    parameters: [{name: ref, in: path, required: true, description: "An id or a name", schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getNamedAgent
      summary: Show an agent
      x-scope: read
      responses:
        "200": {description: The agent, content: {application/json: {schema: {$ref: "#/components/schemas/NamedAgent"}}}}
        default: {$ref: "#/components/responses/Error"}
    patch:
      operationId: updateNamedAgent
      summary: Change an agent. It holds from the next turn
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NamedAgentFields"}}}}
      responses:
        "200": {description: The agent, content: {application/json: {schema: {$ref: "#/components/schemas/NamedAgent"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteNamedAgent
      summary: Delete an agent with its session, workspace, memory, secrets and automations
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /agents/{ref}/clone:
    parameters: [{name: ref, in: path, required: true, description: "An id or a name", schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: cloneNamedAgent
      summary: Copy an agent, with its automations switched off
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Cloning"}}}}
      responses:
        "201": {description: The copy, content: {application/json: {schema: {$ref: "#/components/schemas/NamedAgent"}}}}
        default: {$ref: "#/components/responses/Error"}
  /agents/{ref}/messages:
    parameters: [{name: ref, in: path, required: true, description: "An id or a name", schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: messageNamedAgent
      summary: Send an agent a message, as to a session
      x-scope: run
      parameters: [{$ref: "#/components/parameters/idempotencyKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewMessage"}}}}
      responses:
        "200": {description: "With `wait`: the turn ended well or was aborted", content: {application/json: {schema: {$ref: "#/components/schemas/TurnReport"}}}}
        "202": {description: "Stored, and the session is busy", content: {application/json: {schema: {$ref: "#/components/schemas/Accepted"}}}}
        "502": {description: "With `wait`: the turn failed, or is still running after `timeout_ms`", content: {application/json: {schema: {$ref: "#/components/schemas/TurnReport"}}}}
        default: {$ref: "#/components/responses/Error"}
  /agents/{ref}/abort:
    parameters: [{name: ref, in: path, required: true, description: "An id or a name", schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: abortNamedAgent
      summary: End the running turn of an agent
      x-scope: run
      responses:
        "200": {description: Whether there was one, content: {application/json: {schema: {$ref: "#/components/schemas/Stopped"}}}}
        default: {$ref: "#/components/responses/Error"}
  /agents/{ref}/secrets:
    parameters: [{name: ref, in: path, required: true, description: "An id or a name", schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listSecrets
      summary: List the secrets that an agent holds, without their values
      x-scope: read
      responses:
        "200": {description: The secrets, content: {application/json: {schema: {$ref: "#/components/schemas/Secrets"}}}}
        default: {$ref: "#/components/responses/Error"}
  /agents/{ref}/secrets/{name}:
    parameters: [{name: ref, in: path, required: true, description: "An id or a name", schema: {type: string}}, {name: name, in: path, required: true, description: "The connector, a dot and the field", schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    delete:
      operationId: deleteSecret
      summary: Take a secret back
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /agents/{ref}/memories:
    parameters: [{name: ref, in: path, required: true, description: "An id or a name", schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listAgentFacts
      summary: List an agent's facts, newest or most relevant first
      x-scope: read
      parameters:
        - {name: q, in: query, description: "Words to rank by", schema: {type: string}}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/before"}
      responses:
        "200": {description: The facts, content: {application/json: {schema: {$ref: "#/components/schemas/Facts"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: addAgentFact
      summary: Add to an agent's facts, unless it is known
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewFact"}}}}
      responses:
        "201": {description: The fact, content: {application/json: {schema: {$ref: "#/components/schemas/Fact"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: clearAgentFacts
      summary: Delete all an agent's facts
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /agents/{ref}/memories/{id}:
    parameters: [{name: ref, in: path, required: true, description: "An id or a name", schema: {type: string}}, {name: id, in: path, required: true, description: "Its id or its text", schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    delete:
      operationId: deleteAgentFact
      summary: Delete one of an agent's facts
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /memories:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listSharedFacts
      summary: List the shared facts, newest or most relevant first
      x-scope: read
      parameters:
        - {name: q, in: query, description: "Words to rank by", schema: {type: string}}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/before"}
      responses:
        "200": {description: The facts, content: {application/json: {schema: {$ref: "#/components/schemas/Facts"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: addSharedFact
      summary: Add to the shared facts, unless it is known
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewFact"}}}}
      responses:
        "201": {description: The fact, content: {application/json: {schema: {$ref: "#/components/schemas/Fact"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: clearSharedFacts
      summary: Delete all the shared facts
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /memories/{id}:
    parameters: [{name: id, in: path, required: true, description: "Its id or its text", schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    delete:
      operationId: deleteSharedFact
      summary: Delete one of the shared facts
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /broadcast:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    post:
      operationId: broadcast
      summary: Send several agents the same message
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Broadcast"}}}}
      responses:
        "202": {description: How many were sent it, content: {application/json: {schema: {$ref: "#/components/schemas/Spread"}}}}
        default: {$ref: "#/components/responses/Error"}
  /rooms:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listRooms
      summary: List the rooms
      x-scope: read
      responses:
        "200": {description: The rooms, content: {application/json: {schema: {$ref: "#/components/schemas/Rooms"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createRoom
      summary: Create a room of up to six agents
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/RoomFields"}}}}
      responses:
        "201": {description: The room, content: {application/json: {schema: {$ref: "#/components/schemas/Room"}}}}
        default: {$ref: "#/components/responses/Error"}
  /rooms/{id}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getRoom
      summary: Show a room with its transcript
      x-scope: read
      responses:
        "200": {description: The room, content: {application/json: {schema: {$ref: "#/components/schemas/Room"}}}}
        default: {$ref: "#/components/responses/Error"}
    patch:
      operationId: updateRoom
      summary: Change a room while it is quiet
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/RoomFields"}}}}
      responses:
        "200": {description: The room, content: {application/json: {schema: {$ref: "#/components/schemas/Room"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteRoom
      summary: Delete a room with its session
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /rooms/{id}/messages:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: messageRoom
      summary: Say something in a room. Its members then speak in order
      x-scope: run
      parameters: [{$ref: "#/components/parameters/idempotencyKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewMessage"}}}}
      responses:
        "200": {description: "With `wait`: the turn ended well or was aborted", content: {application/json: {schema: {$ref: "#/components/schemas/TurnReport"}}}}
        "202": {description: "Stored, and the session is busy", content: {application/json: {schema: {$ref: "#/components/schemas/Accepted"}}}}
        "502": {description: "With `wait`: the turn failed, or is still running after `timeout_ms`", content: {application/json: {schema: {$ref: "#/components/schemas/TurnReport"}}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listJobs
      summary: List the jobs, newest first
      x-scope: read
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/before"}
      responses:
        "200": {description: The jobs, content: {application/json: {schema: {$ref: "#/components/schemas/Jobs"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: submitJob
      summary: Submit a job file. The same key and goal give the same job
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/JobFile"}}}}
      responses:
        "202": {description: It has started, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        "200": {description: It was submitted before, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getJob
      summary: Show a job with its packet
      x-scope: read
      parameters:
        - {name: wait_ms, in: query, description: "How long to hold the request while it is queued or running", schema: {type: integer}}
      responses:
        "200": {description: The job, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteJob
      summary: Delete a job with its task
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /automations:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listAutomations
      summary: List the automations, oldest first
      x-scope: read
      parameters:
        - {name: agent, in: query, description: "An id or a name", schema: {type: string}}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/before"}
      responses:
        "200": {description: The automations, content: {application/json: {schema: {$ref: "#/components/schemas/Automations"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createAutomation
      summary: Create an automation
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/AutomationFields"}}}}
      responses:
        "201": {description: The automation, content: {application/json: {schema: {$ref: "#/components/schemas/Automation"}}}}
        default: {$ref: "#/components/responses/Error"}
  /automations/{id}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getAutomation
      summary: Show an automation with its latest runs
      x-scope: read
      responses:
        "200": {description: The automation, content: {application/json: {schema: {$ref: "#/components/schemas/Automation"}}}}
        default: {$ref: "#/components/responses/Error"}
    patch:
      operationId: updateAutomation
      summary: Change an automation, or switch it on or off
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/AutomationFields"}}}}
      responses:
        "200": {description: The automation, content: {application/json: {schema: {$ref: "#/components/schemas/Automation"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteAutomation
      summary: Delete an automation
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /automations/{id}/run:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: runAutomation
      summary: Send its prompt now
      x-scope: run
      responses:
        "202": {description: The automation, content: {application/json: {schema: {$ref: "#/components/schemas/Automation"}}}}
        default: {$ref: "#/components/responses/Error"}
  /listeners:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listListeners
      summary: List the platforms that can send webhooks
      x-scope: read
      responses:
        "200": {description: The listeners, content: {application/json: {schema: {$ref: "#/components/schemas/Listeners"}}}}
        default: {$ref: "#/components/responses/Error"}
  /listeners/{id}:
    parameters: [{name: id, in: path, required: true, description: "A platform", schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    put:
      operationId: connectListener
      summary: Set the secret that a platform signs with, or have one made
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/ListenerSecret"}}}}
      responses:
        "200": {description: Where to send the webhooks, content: {application/json: {schema: {$ref: "#/components/schemas/ConnectedListener"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: disconnectListener
      summary: Refuse the webhooks of a platform
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /listeners/{id}/events:
    parameters: [{name: id, in: path, required: true, description: "The namespace, a dot and the platform", schema: {type: string}}]
    post:
      operationId: receiveEvent
      summary: Take a signed webhook. A repeat sets nothing off again
      security: []
      requestBody: {content: {application/json: {schema: {type: object}}}}
      responses:
        "200": {description: How many automations it matches, content: {application/json: {schema: {$ref: "#/components/schemas/Heard"}}}}
        default: {$ref: "#/components/responses/Error"}
  /search:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: search
      summary: Find text in what users and agents have said, newest first
      x-scope: read
      parameters:
        - {name: q, in: query, required: true, description: "Three characters or more, in any letter case", schema: {type: string}}
        - {name: agent, in: query, description: "An id or a name", schema: {type: string}}
        - {name: session, in: query, description: "An id", schema: {type: string}}
        - {name: role, in: query, description: "user or assistant", schema: {type: string}}
        - {name: sinceMs, in: query, description: "From this time", schema: {type: integer, format: int64}}
        - {name: untilMs, in: query, description: "Up to this time", schema: {type: integer, format: int64}}
        - {name: limit, in: query, description: "50 by default, and up to 500", schema: {type: integer}}
      responses:
        "200": {description: The matches, content: {application/json: {schema: {$ref: "#/components/schemas/SearchResults"}}}}
        default: {$ref: "#/components/responses/Error"}
  /digest:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: digest
      summary: Sum a namespace up, with no text of its conversations, facts or prompts
      x-scope: read
      responses:
        "200": {description: The digest, content: {application/json: {schema: {$ref: "#/components/schemas/Digest"}}}}
        default: {$ref: "#/components/responses/Error"}

  /projects:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listProjects
      summary: List the workspaces that have a seat, a queue, a worker, a need or a rule, with what waits for the person
      x-scope: read
      responses:
        "200": {description: "The projects, by name", content: {application/json: {schema: {$ref: "#/components/schemas/Projects"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/seat:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getSeat
      summary: Show a project's seat and its latest lines
      x-scope: read
      responses:
        "200": {description: The seat, content: {application/json: {schema: {$ref: "#/components/schemas/Seat"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: fillSeat
      summary: Seat a new session. It needs auth on
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/SeatFields"}}}}
      responses:
        "201": {description: The seat, content: {application/json: {schema: {$ref: "#/components/schemas/Seat"}}}}
        "200": {description: It was taken already, content: {application/json: {schema: {$ref: "#/components/schemas/Seat"}}}}
        default: {$ref: "#/components/responses/Error"}
    patch:
      operationId: changeSeat
      summary: Change the seat's powers or profile, at once
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/SeatFields"}}}}
      responses:
        "200": {description: The seat, content: {application/json: {schema: {$ref: "#/components/schemas/Seat"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: standDown
      summary: Empty the seat. An adopted session stays
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/seat/adopt:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: adoptSeat
      summary: Seat a session of this workspace, from its next turn
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/SeatFields"}}}}
      responses:
        "201": {description: The seat, content: {application/json: {schema: {$ref: "#/components/schemas/Seat"}}}}
        "200": {description: It had the seat already, content: {application/json: {schema: {$ref: "#/components/schemas/Seat"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/seat/say:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: sayLine
      summary: Add a line to the seat's record
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Words"}}}}
      responses:
        "201": {description: The line, content: {application/json: {schema: {$ref: "#/components/schemas/SeatLine"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/seat/doctrine:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getDoctrine
      summary: Give what governs the seat
      x-scope: read
      responses:
        "200": {description: The Markdown, content: {application/json: {schema: {$ref: "#/components/schemas/Words"}}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: setDoctrine
      summary: Set what governs the seat
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Words"}}}}
      responses:
        "200": {description: The Markdown, content: {application/json: {schema: {$ref: "#/components/schemas/Words"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/seat/brief:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getBrief
      summary: Give what every worker is told
      x-scope: read
      responses:
        "200": {description: The Markdown, content: {application/json: {schema: {$ref: "#/components/schemas/Words"}}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: setBrief
      summary: Set what every worker is told
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Words"}}}}
      responses:
        "200": {description: The Markdown, content: {application/json: {schema: {$ref: "#/components/schemas/Words"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/seat/reports:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listReports
      summary: List the reports, newest first, without marking them read
      x-scope: read
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/before"}
      responses:
        "200": {description: The reports, content: {application/json: {schema: {$ref: "#/components/schemas/Reports"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: sendReport
      summary: Report to the seat under the key's name
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewReport"}}}}
      responses:
        "201": {description: The report, content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/seat/needs:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listNeeds
      summary: List what the person is asked, newest first
      x-scope: read
      responses:
        "200": {description: The needs, content: {application/json: {schema: {$ref: "#/components/schemas/Needs"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: raiseNeed
      summary: Raise a need
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewNeed"}}}}
      responses:
        "201": {description: The need, content: {application/json: {schema: {$ref: "#/components/schemas/Need"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/seat/needs/{need}/answer:
    parameters: [{$ref: "#/components/parameters/id"}, {name: need, in: path, required: true, schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: answerNeed
      summary: Answer a need. It wakes the seat and becomes a precedent
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NeedAnswer"}}}}
      responses:
        "200": {description: The need, content: {application/json: {schema: {$ref: "#/components/schemas/Need"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/recall:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: recall
      summary: Find the person's rules and past decisions on a question
      x-scope: read
      parameters:
        - {name: q, in: query, required: true, description: "The question", schema: {type: string}}
      responses:
        "200": {description: What was found, content: {application/json: {schema: {$ref: "#/components/schemas/Recalled"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/workers:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listWorkers
      summary: List the project's workers and sessions
      x-scope: read
      responses:
        "200": {description: The field, content: {application/json: {schema: {$ref: "#/components/schemas/Workers"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: startWorker
      summary: Start a worker under the policy
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewWorker"}}}}
      responses:
        "201": {description: The worker, content: {application/json: {schema: {$ref: "#/components/schemas/Worker"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/workers/{name}:
    parameters: [{$ref: "#/components/parameters/id"}, {name: name, in: path, required: true, description: "A worker's name or a session's id", schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: readWorker
      summary: Show a worker with its last words
      x-scope: read
      responses:
        "200": {description: The worker, content: {application/json: {schema: {$ref: "#/components/schemas/WorkerReading"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/workers/{name}/messages:
    parameters: [{$ref: "#/components/parameters/id"}, {name: name, in: path, required: true, description: "A worker's name or a session's id", schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: promptWorker
      summary: Send an idle worker a message
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Words"}}}}
      responses:
        "202": {description: The worker, content: {application/json: {schema: {$ref: "#/components/schemas/Worker"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/workers/{name}/stop:
    parameters: [{$ref: "#/components/parameters/id"}, {name: name, in: path, required: true, description: "A worker's name or a session's id", schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: stopWorker
      summary: Stop a worker with all its processes
      x-scope: run
      responses:
        "200": {description: The worker, content: {application/json: {schema: {$ref: "#/components/schemas/WorkerReading"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/workers/{name}/own:
    parameters: [{$ref: "#/components/parameters/id"}, {name: name, in: path, required: true, description: "A worker's name or a session's id", schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: ownWorker
      summary: Hand a worker or a session to the seat
      x-scope: run
      responses:
        "200": {description: The worker, content: {application/json: {schema: {$ref: "#/components/schemas/Worker"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/queue:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listQueue
      summary: List the queue, heaviest and then oldest first
      x-scope: read
      responses:
        "200": {description: The items, content: {application/json: {schema: {$ref: "#/components/schemas/QueueItems"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: addQueueItem
      summary: Add an item
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewQueueItem"}}}}
      responses:
        "201": {description: The item, content: {application/json: {schema: {$ref: "#/components/schemas/QueueItem"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/queue/{item}:
    parameters: [{$ref: "#/components/parameters/id"}, {name: item, in: path, required: true, schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    delete:
      operationId: deleteQueueItem
      summary: Delete an item
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/queue/{item}/claim:
    parameters: [{$ref: "#/components/parameters/id"}, {name: item, in: path, required: true, schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: claimQueueItem
      summary: Claim an item for an agent, or for yourself. It counts as an attempt
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/ItemClaim"}}}}
      responses:
        "200": {description: The item, content: {application/json: {schema: {$ref: "#/components/schemas/QueueItem"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/queue/{item}/finish:
    parameters: [{$ref: "#/components/parameters/id"}, {name: item, in: path, required: true, schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: finishQueueItem
      summary: Run the proof of a claimed item, and finish the item if it passes
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/ItemOutcome"}}}}
      responses:
        "200": {description: What came of it, content: {application/json: {schema: {$ref: "#/components/schemas/FinishedItem"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/queue/{item}/reset:
    parameters: [{$ref: "#/components/parameters/id"}, {name: item, in: path, required: true, schema: {type: string}}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: resetQueueItem
      summary: Open an item again, with no attempts
      x-scope: run
      responses:
        "200": {description: The item, content: {application/json: {schema: {$ref: "#/components/schemas/QueueItem"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/policy:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getProjectPolicy
      summary: Give the policy for a project
      x-scope: read
      responses:
        "200": {description: The policy, content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: setProjectPolicy
      summary: Replace the policy for a project. What is left out is as in the standard one
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}}
      responses:
        "200": {description: The policy, content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: unsetProjectPolicy
      summary: Remove the policy set for a project
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/policy/apply:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    post:
      operationId: applyProjectPolicy
      summary: Take a ready policy's envelopes and limits for a project
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/PolicyName"}}}}
      responses:
        "200": {description: The policy, content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/policy/state:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getProjectPolicyState
      summary: Say what each role would start on now, for a project
      x-scope: read
      responses:
        "200": {description: The choices, content: {application/json: {schema: {$ref: "#/components/schemas/PolicyState"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/rules:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listProjectRules
      summary: List the rules for a project
      x-scope: read
      responses:
        "200": {description: The rules, content: {application/json: {schema: {$ref: "#/components/schemas/Rules"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: setProjectRule
      summary: Set a rule for a project, which also settles what the seat asked for it
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewRule"}}}}
      responses:
        "200": {description: The rule, content: {application/json: {schema: {$ref: "#/components/schemas/WrittenRule"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/rules/check:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}]
    get:
      operationId: checkProjectRules
      summary: Say how the rules for a project judge a call
      x-scope: read
      parameters:
        - {name: tool, in: query, description: "bash by default", schema: {type: string}}
        - {name: subject, in: query, description: "The command, path or URL", schema: {type: string}}
      responses:
        "200": {description: The setting, content: {application/json: {schema: {$ref: "#/components/schemas/Ruling"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/rules/{rule}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}, {name: rule, in: path, required: true, schema: {type: string}}]
    delete:
      operationId: deleteProjectRule
      summary: Delete a rule for a project
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /workspaces/{id}/rules/{rule}/pending:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/namespace"}, {name: rule, in: path, required: true, schema: {type: string}}]
    delete:
      operationId: refuseProjectRule
      summary: Refuse the pending change of a rule for a project
      x-scope: run
      responses:
        "204": {description: Refused}
        default: {$ref: "#/components/responses/Error"}
  /policy:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getNamespacePolicy
      summary: Give the policy for every project
      x-scope: read
      responses:
        "200": {description: The policy, content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: setNamespacePolicy
      summary: Replace the policy for every project. What is left out is as in the standard one
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}}
      responses:
        "200": {description: The policy, content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: unsetNamespacePolicy
      summary: Remove the policy set for every project
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /policy/apply:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    post:
      operationId: applyNamespacePolicy
      summary: Take a ready policy's envelopes and limits for every project
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/PolicyName"}}}}
      responses:
        "200": {description: The policy, content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}}
        default: {$ref: "#/components/responses/Error"}
  /policy/state:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getNamespacePolicyState
      summary: Say what each role would start on now, for every project
      x-scope: read
      responses:
        "200": {description: The choices, content: {application/json: {schema: {$ref: "#/components/schemas/PolicyState"}}}}
        default: {$ref: "#/components/responses/Error"}
  /rules:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listNamespaceRules
      summary: List the rules for every project
      x-scope: read
      responses:
        "200": {description: The rules, content: {application/json: {schema: {$ref: "#/components/schemas/Rules"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: setNamespaceRule
      summary: Set a rule for every project, which also settles what the seat asked for it
      x-scope: run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewRule"}}}}
      responses:
        "200": {description: The rule, content: {application/json: {schema: {$ref: "#/components/schemas/WrittenRule"}}}}
        default: {$ref: "#/components/responses/Error"}
  /rules/check:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: checkNamespaceRules
      summary: Say how the rules for every project judge a call
      x-scope: read
      parameters:
        - {name: tool, in: query, description: "bash by default", schema: {type: string}}
        - {name: subject, in: query, description: "The command, path or URL", schema: {type: string}}
      responses:
        "200": {description: The setting, content: {application/json: {schema: {$ref: "#/components/schemas/Ruling"}}}}
        default: {$ref: "#/components/responses/Error"}
  /rules/{rule}:
    parameters: [{$ref: "#/components/parameters/namespace"}, {name: rule, in: path, required: true, schema: {type: string}}]
    delete:
      operationId: deleteNamespaceRule
      summary: Delete a rule for every project
      x-scope: run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}
  /rules/{rule}/pending:
    parameters: [{$ref: "#/components/parameters/namespace"}, {name: rule, in: path, required: true, schema: {type: string}}]
    delete:
      operationId: refuseNamespaceRule
      summary: Refuse the pending change of a rule for every project
      x-scope: run
      responses:
        "204": {description: Refused}
        default: {$ref: "#/components/responses/Error"}
  /policies:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listReadyPolicies
      summary: List the ready policies
      x-scope: read
      responses:
        "200": {description: The policies by name, content: {application/json: {schema: {$ref: "#/components/schemas/ReadyPolicies"}}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: An API key or a login token}
    query: {type: apiKey, in: query, name: api_key}

  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
    path: {name: path, in: path, required: true, description: May contain slashes, schema: {type: string}}
    namespace:
      name: X-Glorp-Namespace
      in: header
      description: The namespace to act in, also given as `?ns=`. By default the key's own; naming another needs `admin`
      schema: {type: string}
    limit: {name: limit, in: query, description: By default there is none, schema: {type: integer, minimum: 1}}
    before: {name: before, in: query, description: The id of the oldest item of the previous page, schema: {type: string}}
    idempotencyKey:
      name: Idempotency-Key
      in: header
      description: For 24 hours a repeat starts nothing and gets the first request's answer. With another body it is 409
      schema: {type: string, minLength: 1, maxLength: 255}

  requestBodies:
    Files: {required: true, content: {multipart/form-data: {schema: {type: object, properties: {file: {type: array, items: {type: string, format: binary}}}}}}}
    NewKey: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewKey"}}}}
    NewSession: {content: {application/json: {schema: {$ref: "#/components/schemas/NewSession"}}}}

  responses:
    Error: {description: A refusal, content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
    Keys: {description: The keys, content: {application/json: {schema: {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Key"}}}}}}}
    MintedKey: {description: "The key, with its secret", content: {application/json: {schema: {type: object, required: [data], properties: {data: {$ref: "#/components/schemas/Key"}}}}}}
    Namespace: {description: The namespace, content: {application/json: {schema: {$ref: "#/components/schemas/Namespace"}}}}
    Session: {description: The session, content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
    Sessions: {description: The sessions, content: {application/json: {schema: {$ref: "#/components/schemas/Sessions"}}}}
    Files: {description: The files, content: {application/json: {schema: {type: object, required: [files], properties: {files: {type: array, items: {$ref: "#/components/schemas/File"}}, remote: {$ref: "#/components/schemas/Remote"}}}}}}

  schemas:
    Error:
      type: object
      required: [error, message]
      properties:
        error: {$ref: "#/components/schemas/ErrorCode"}
        message: {type: string}
    ErrorCode:
      type: string
      enum: [bad_request, cannot_delete_default, credential_error, mcp_provision_failed, mcp_sync_failed, namespace_error, profile_error, workspace_error,
        unauthorized, forbidden, forbidden_origin, not_found, method_not_allowed, conflict, not_active, session_exists, too_large,
        limit_exceeded, budget_exceeded, internal, login_disabled, upstream_error, upstream_unreachable, unavailable, storage_full]
    Empty: {type: array, maxItems: 0, items: {}}
    Greeting:
      type: object
      required: [status, service]
      properties:
        status: {type: string, const: ok}
        service: {type: string, const: glorp-garage}
    Health:
      type: object
      required: [status, version, uptime_ms, live_sessions]
      properties:
        status: {type: string, enum: [ok, storage_full], description: "While the disk is full, new work gets 507 and running turns wait"}
        version: {type: string}
        uptime_ms: {type: integer, format: int64}
        live_sessions: {type: integer, description: Sessions loaded in memory}
        paused: {type: boolean, description: True from a restore until `POST /resume`}
    Version:
      type: object
      required: [version]
      properties:
        version: {type: string}
        capabilities: {type: array, items: {type: string}}

    AuthStatus:
      type: object
      required: [admin_login, auth_required]
      properties:
        admin_login: {type: boolean}
        auth_required: {type: boolean, description: False while auth is off}
    Login:
      type: object
      required: [username, password]
      properties:
        username: {type: string}
        password: {type: string}
    Token:
      type: object
      required: [token, expiresAt, user]
      properties:
        token: {type: string}
        expiresAt: {type: string, format: date-time}
        user: {type: string}
    Me:
      type: object
      description: With auth off and no credential, only `authenticated` is there
      required: [authenticated]
      properties:
        authenticated: {type: boolean}
        user: {type: string}
        scopes: {$ref: "#/components/schemas/Scopes"}
        namespace: {type: [string, "null"]}
        is_admin: {type: boolean}
    Scopes: {type: array, minItems: 1, items: {type: string, enum: [read, run, admin]}}
    NewKey:
      type: object
      required: [name]
      properties:
        name: {type: string, maxLength: 200}
        scopes: {type: array, minItems: 1, items: {type: string, enum: [read, run, admin, session]}, description: "By default `run` and `read`, which `session` also means"}
        namespace: {type: string}
        expires_at: {type: string, format: date-time}
    Key:
      type: object
      required: [id, name, keyPrefix, scopes, createdAt, lastUsed, expiresAt, revoked, namespace]
      properties:
        id: {type: string}
        name: {type: string}
        key: {type: string, description: "The secret, given only when the key is made"}
        keyPrefix: {type: string}
        scopes: {$ref: "#/components/schemas/Scopes"}
        createdAt: {type: string, format: date-time}
        lastUsed: {type: [string, "null"], format: date-time, description: To the minute}
        expiresAt: {type: [string, "null"], format: date-time}
        revoked: {type: boolean}
        namespace: {type: [string, "null"]}
    Revoked:
      type: object
      required: [data]
      properties:
        data: {type: object, required: [revoked], properties: {revoked: {type: boolean}}}

    NewNamespace:
      type: object
      required: [name]
      properties:
        name: {type: string, maxLength: 200}
        slug: {type: string}
        template_registry: {type: object, required: [url], properties: {url: {type: string}, headers: {type: object, additionalProperties: {type: string}}}}
    Namespace:
      type: object
      required: [id, name, slug, created_at, is_default, session_count, tokens_in, tokens_out, cost_usd, cost_known]
      properties:
        id: {type: string}
        name: {type: string}
        slug: {type: string}
        created_at: {type: string, format: date-time}
        is_default: {type: boolean}
        session_count: {type: integer}
        tokens_in: {type: integer, format: int64, description: Deleted sessions included}
        tokens_out: {type: integer, format: int64}
        cost_usd: {type: number}
        cost_known: {type: boolean}
        template_registry_url: {type: string}
    Namespaces:
      type: object
      required: [namespaces, total]
      properties:
        namespaces: {type: array, items: {$ref: "#/components/schemas/Namespace"}}
        total: {type: integer}
    DeletedNamespace:
      type: object
      required: [deleted, data_removed]
      properties:
        deleted: {type: boolean}
        data_removed: {type: boolean}

    PermissionMode: {type: string, enum: [normal, auto, bypass]}
    SessionState: {type: string, enum: [provisioning, idle, busy, error], description: "`error`: the last turn found no model or key to run on"}
    Credentials:
      type: object
      required: [provider, apiKey]
      properties:
        provider: {type: string}
        apiKey: {type: string}
        model: {type: string}
    NewSession:
      type: object
      properties:
        sessionId: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_-]{0,120}$"}
        workspaceId: {type: string, description: Work in this workspace}
        workspace: {type: string, description: "Or in this folder, made if absent. Outside the namespace's own area it needs `admin`, in the default namespace"}
        provider: {type: string}
        model: {type: string}
        permissionMode: {$ref: "#/components/schemas/PermissionMode"}
        credentials: {$ref: "#/components/schemas/Credentials"}
        template: {type: string, description: "Run in the workspace before the session is returned"}
        params: {type: object, additionalProperties: {type: string}}
        budget: {$ref: "#/components/schemas/Budget"}
        profileId: {type: string}
        checkpoints: {type: boolean, description: "Take one before each message"}
    Session:
      type: object
      required: [id, state, workspace, workspace_id, title, model_label, permission_mode, created_at, last_activity,
        connected_clients, busy, needs_input, loaded, tokens_in, tokens_out, cost_usd, cost_known, turn_count, error, custom_credentials]
      properties:
        id: {type: string}
        state: {$ref: "#/components/schemas/SessionState"}
        workspace: {type: string}
        workspace_id: {type: string}
        title: {type: [string, "null"]}
        model_label: {type: [string, "null"], description: Null until loaded}
        permission_mode: {$ref: "#/components/schemas/PermissionMode"}
        created_at: {type: string, format: date-time}
        last_activity: {type: string, format: date-time}
        connected_clients: {type: integer}
        busy: {type: boolean}
        needs_input: {type: boolean, description: A slot is open}
        loaded: {type: boolean}
        tokens_in: {type: integer, format: int64, description: Cached tokens included}
        tokens_out: {type: integer, format: int64}
        cost_usd: {type: number}
        cost_known: {type: boolean, description: False once any tokens lack a price}
        turn_count: {type: integer, description: "Model replies, not prompts"}
        error: {type: [string, "null"]}
        custom_credentials: {type: [object, "null"], required: [provider, last4], properties: {provider: {type: string}, last4: {type: string}}}
        task_type: {type: string, description: Set if it is the worker of the task of the same id}
        ws_url: {type: string, description: Not in listings}
    Sessions:
      type: object
      required: [sessions, total]
      properties:
        sessions: {type: array, items: {$ref: "#/components/schemas/Session"}}
        total: {type: integer}

    Image:
      type: object
      required: [data, media_type]
      properties:
        data: {type: string, description: "Base64 of a PNG, JPEG, GIF or WebP of up to 4 MiB"}
        media_type: {type: string}
    NewMessage:
      type: object
      required: [text]
      properties:
        text: {type: string, maxLength: 1000000, description: May be blank only if there are `images`}
        images: {type: array, maxItems: 20, items: {$ref: "#/components/schemas/Image"}}
        wait: {type: boolean, description: Answer when this message's turn has ended}
        timeout_ms: {type: integer, minimum: 1, maximum: 86400000, default: 120000}
        auto_approve: {type: boolean, description: "Approve this turn's permission requests, but not its questions or destructive commands"}
        steer: {type: boolean, description: "Join the running turn before its next model call"}
    Accepted:
      type: object
      required: [accepted, session_id]
      properties:
        accepted: {type: boolean}
        session_id: {type: string}
    Aborted:
      type: object
      required: [aborted]
      properties:
        aborted: {type: boolean}
    Tool:
      type: object
      required: [id, name, input, status, startedAt]
      properties:
        id: {type: string}
        name: {type: string}
        input: {type: object}
        status: {type: string, enum: [running, success, error, aborted]}
        output: {type: string}
        startedAt: {type: integer, format: int64}
        endedAt: {type: integer, format: int64}
    Turn:
      type: object
      required: [id, kind, createdAt]
      properties:
        id: {type: string}
        kind: {type: string, enum: [user, agent, tool, system]}
        text: {type: string}
        reasoning: {type: string}
        tool: {$ref: "#/components/schemas/Tool"}
        meta: {type: object, properties: {imageCount: {type: integer}}}
        createdAt: {type: integer, format: int64}
    TurnReport:
      type: object
      required: [text, turns, tools, subagents, orchestrator_agents, outcome, error, duration_ms]
      properties:
        text: {type: [string, "null"], description: The last thing that the agent said in this turn}
        turns: {type: array, items: {$ref: "#/components/schemas/Turn"}, description: All but the tool calls}
        tools: {type: array, items: {$ref: "#/components/schemas/Tool"}}
        subagents: {type: array, items: {$ref: "#/components/schemas/SubagentNews"}}
        orchestrator_agents: {type: array, items: {$ref: "#/components/schemas/SpawnNews"}}
        outcome: {type: string, enum: [ok, error, aborted, budget, timeout]}
        error: {type: [string, "null"]}
        duration_ms: {type: integer, format: int64}
    Result:
      type: object
      required: [status, busy, text, error, last_error, last_turn_state, outcome, turn_count, reason]
      properties:
        status: {$ref: "#/components/schemas/SessionState"}
        busy: {type: boolean}
        text: {type: [string, "null"], description: The last thing that the agent said in any turn}
        error: {type: [string, "null"]}
        last_error: {type: [string, "null"]}
        last_turn_state: {type: [string, "null"], enum: [ok, error, null]}
        outcome: {type: [string, "null"], enum: [ok, error, aborted, budget, null], description: Null before the first turn and while one runs}
        turn_count: {type: integer}
        reason: {type: string, enum: [provisioning, running, error, ok, empty, idle]}
    History:
      type: object
      required: [turns, total]
      properties:
        turns: {type: array, items: {$ref: "#/components/schemas/Turn"}}
        total: {type: integer}

    Slot:
      type: object
      required: [slotId, renderer, input, createdAt, isPermissionRequest]
      properties:
        slotId: {type: string}
        renderer: {type: string, enum: [permission_request, confirm, select_one, text_input, secret, info]}
        input: {type: object}
        createdAt: {type: integer, format: int64}
        isPermissionRequest: {type: boolean}
    Slots:
      type: object
      required: [slots]
      properties:
        slots: {type: array, items: {$ref: "#/components/schemas/Slot"}}
    SlotAction: {type: string, enum: [approve, deny, resolve, reject]}
    SlotAnswer:
      type: object
      description: One of `action`, `allow` and `value` is needed. `reject` fails the tool call
      properties:
        action: {$ref: "#/components/schemas/SlotAction"}
        allow: {type: boolean}
        value: {}
        reason: {type: string}
    ResolvedSlot:
      type: object
      required: [resolved, slot_id, action]
      properties:
        resolved: {type: boolean}
        slot_id: {type: string}
        action: {$ref: "#/components/schemas/SlotAction"}
    Grants:
      type: object
      required: [permissions]
      properties:
        permissions:
          type: array
          items: {type: object, required: [key, status], properties: {key: {type: string}, status: {type: string, enum: [granted, denied]}}}
    File:
      type: object
      required: [path, size, modified_at]
      properties:
        path: {type: string}
        size: {type: integer, format: int64}
        modified_at: {type: string, format: date-time}

    NewWorkspace:
      type: object
      properties:
        name: {type: string}
        path: {type: string, description: "By default a new folder. Outside the namespace's own area it needs `admin`, in the default namespace"}
        template: {type: string}
        params: {type: object, additionalProperties: {type: string}}
    Workspace:
      type: object
      description: Its totals are those of the sessions that it has now; `/usage` has the deleted ones too
      required: [id, name, path, created_at, session_count, tokens_in, tokens_out, cost_usd, cost_known]
      properties:
        id: {type: string}
        name: {type: string}
        path: {type: string}
        created_at: {type: string, format: date-time}
        session_count: {type: integer}
        tokens_in: {type: integer, format: int64}
        tokens_out: {type: integer, format: int64}
        cost_usd: {type: number}
        cost_known: {type: boolean}
        sessions: {type: array, items: {$ref: "#/components/schemas/Session"}}
    Workspaces:
      type: object
      required: [workspaces, total]
      properties:
        workspaces: {type: array, items: {$ref: "#/components/schemas/Workspace"}}
        total: {type: integer}
    Param:
      type: object
      required: [name, description, required, default, secret]
      properties:
        name: {type: string}
        description: {type: [string, "null"]}
        required: {type: boolean}
        default: {type: [string, "null"], description: "A secret's is shown as ***"}
        secret: {type: boolean}
    TemplateSummary:
      type: object
      required: [name, description, step_count, repo_count, skill_count, mcp_count, env_count, has_system_prompt, params]
      properties:
        name: {type: string}
        description: {type: [string, "null"]}
        step_count: {type: integer}
        repo_count: {type: integer}
        skill_count: {type: integer}
        mcp_count: {type: integer}
        env_count: {type: integer}
        has_system_prompt: {type: boolean}
        params: {type: array, items: {$ref: "#/components/schemas/Param"}}
    TemplateProblem:
      type: object
      required: [name, source, message]
      properties:
        name: {type: string}
        source: {type: string}
        message: {type: string}
    Templates:
      type: object
      required: [templates, problems]
      properties:
        templates: {type: array, items: {$ref: "#/components/schemas/TemplateSummary"}}
        problems: {type: array, items: {$ref: "#/components/schemas/TemplateProblem"}}
    Template:
      type: object
      required: [template]
      properties:
        template: {type: object, description: "As template.schema.json describes"}
    TemplateGrants:
      type: object
      properties:
        env: {type: array, items: {type: string}, description: "Names for {env:NAME}"}
        params: {type: array, items: {type: string}, description: "Names of managed params"}
        paths: {type: array, items: {type: string}, description: "Host folders to copy from"}
        repos: {type: array, items: {type: string}, description: "Clone URLs, or prefixes that end in a slash, to mint tokens for"}
    TaskStatus: {type: string, enum: [queued, staged, working, needs_input, completed, failed]}
    Budget:
      type: object
      description: For all turns together, checked before each model call
      properties:
        max_tokens: {type: integer, format: int64, description: "In and out together"}
        max_cost_usd: {type: number}
        max_steps: {type: integer, description: "Model replies"}
        max_minutes: {type: number, description: "Spent in model calls and tools"}
    NewTask:
      type: object
      required: [type, input]
      properties:
        type: {type: string, description: "A template, or `delegate`; docs/delegation.md has its params and its `result.data`"}
        input: {$ref: "#/components/schemas/TaskInput"}
        permission_mode: {$ref: "#/components/schemas/PermissionMode", description: "By default `bypass`"}
        budget: {$ref: "#/components/schemas/Budget"}
        callback_url: {type: string}
        defer_start: {type: boolean}
    TaskInput:
      type: object
      required: [prompt]
      properties:
        prompt: {type: string}
        params: {type: object, description: "A number or a flag stands for its text, and a list for its items with commas between"}
    SubmittedTask:
      type: object
      required: [id, type, status, created_at]
      properties:
        id: {type: string}
        type: {type: string}
        status: {$ref: "#/components/schemas/TaskStatus"}
        created_at: {type: string, format: date-time}
    TaskResult:
      type: object
      required: [summary, text, files]
      properties:
        summary: {type: [string, "null"]}
        text: {type: [string, "null"], description: "The last thing that the agent said"}
        files: {type: array, items: {$ref: "#/components/schemas/File"}, description: "Those that the latest turn delivered; with no delivery, all of the uploads"}
        data: {type: object}
    QuestionOption:
      type: object
      required: [label, value]
      properties:
        label: {type: string}
        value: {type: string}
        description: {type: string}
    Question:
      type: object
      required: [id, kind, prompt]
      properties:
        id: {type: string}
        kind: {type: string, enum: [choice, text, confirm, info]}
        prompt: {type: string}
        options: {type: array, items: {$ref: "#/components/schemas/QuestionOption"}}
        placeholder: {type: string}
        initial: {type: string}
    TaskUsage:
      type: object
      required: [tokens_in, tokens_out, cost_usd, cost_known, tokens_total]
      properties:
        tokens_in: {type: integer, format: int64}
        tokens_out: {type: integer, format: int64}
        cost_usd: {type: number}
        cost_known: {type: boolean}
        tokens_total: {type: integer, format: int64}
    Task:
      type: object
      required: [id, type, status, title, result, questions, progress, error, usage, created_at, updated_at]
      properties:
        id: {type: string, description: "Also that of its session"}
        type: {type: string}
        status: {$ref: "#/components/schemas/TaskStatus"}
        title: {type: [string, "null"]}
        result: {$ref: "#/components/schemas/TaskResult"}
        questions: {type: array, items: {$ref: "#/components/schemas/Question"}}
        progress: {type: [string, "null"]}
        error: {type: [string, "null"]}
        usage: {$ref: "#/components/schemas/TaskUsage"}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
    Tasks:
      type: object
      required: [tasks, total]
      properties:
        tasks: {type: array, items: {$ref: "#/components/schemas/Task"}}
        total: {type: integer}
    TaskType:
      type: object
      required: [name, description, inputs]
      properties:
        name: {type: string}
        description: {type: [string, "null"]}
        inputs: {type: array, items: {$ref: "#/components/schemas/Param"}}
    TaskTypes:
      type: object
      required: [types]
      properties:
        types: {type: array, items: {$ref: "#/components/schemas/TaskType"}}
    TaskReceipt:
      type: object
      required: [accepted, id]
      properties:
        accepted: {type: boolean}
        id: {type: string}
    FollowUp:
      type: object
      required: [text]
      properties:
        text: {type: string}
        profile: {type: string, description: "Go on with this profile"}
    TaskAnswer:
      type: object
      required: [question_id]
      properties:
        question_id: {type: string}
        answer: {type: [string, boolean, "null"]}
    ResolvedQuestion:
      type: object
      required: [resolved, question_id]
      properties:
        resolved: {type: boolean}
        question_id: {type: string}
    DeliveryAttempt:
      type: object
      required: [at, status_code, error]
      properties:
        at: {type: string, format: date-time}
        status_code: {type: [integer, "null"]}
        error: {type: [string, "null"]}
    Delivery:
      type: object
      required: [id, status, state, created_at, next_attempt_at, attempts]
      properties:
        id: {type: string, description: "Its webhook-id"}
        status: {$ref: "#/components/schemas/TaskStatus"}
        state: {type: string, enum: [pending, delivered, failed]}
        created_at: {type: string, format: date-time}
        next_attempt_at: {type: [string, "null"]}
        attempts: {type: array, items: {$ref: "#/components/schemas/DeliveryAttempt"}}
    Deliveries:
      type: object
      required: [deliveries]
      properties:
        deliveries: {type: array, items: {$ref: "#/components/schemas/Delivery"}}
    WebhookSecret:
      type: object
      required: [secret]
      properties:
        secret: {type: string}
    Tally:
      type: object
      required: [requests, tokens_in, tokens_out, tokens_cache_read, tokens_cache_write, cost_usd, cost_known]
      properties:
        requests: {type: integer, format: int64}
        tokens_in: {type: integer, format: int64, description: "Cached tokens included"}
        tokens_out: {type: integer, format: int64}
        tokens_cache_read: {type: integer, format: int64}
        tokens_cache_write: {type: integer, format: int64}
        cost_usd: {type: number}
        cost_known: {type: boolean}
    ModelUsage:
      type: object
      required: [provider_id, model, label, requests, tokens_in, tokens_out, tokens_cache_read, tokens_cache_write, cost_usd, cost_known]
      properties:
        provider_id: {type: string}
        model: {type: string}
        label: {type: string}
        requests: {type: integer, format: int64}
        tokens_in: {type: integer, format: int64, description: "Cached tokens included"}
        tokens_out: {type: integer, format: int64}
        tokens_cache_read: {type: integer, format: int64}
        tokens_cache_write: {type: integer, format: int64}
        cost_usd: {type: number}
        cost_known: {type: boolean}
    WorkspaceUsage:
      type: object
      required: [workspace_id, name, totals]
      properties:
        workspace_id: {type: string}
        name: {type: string}
        totals: {$ref: "#/components/schemas/Tally"}
    UsageBySession:
      type: object
      required: [session_id, title, workspace_id, model_label, totals]
      properties:
        session_id: {type: string}
        title: {type: [string, "null"]}
        workspace_id: {type: string}
        model_label: {type: string}
        totals: {$ref: "#/components/schemas/Tally"}
    PeriodUsage:
      type: object
      required: [period, totals]
      properties:
        period: {type: string}
        totals: {$ref: "#/components/schemas/Tally"}
    Usage:
      type: object
      required: [namespace, totals, by_model, by_workspace, by_session, by_period]
      properties:
        namespace: {type: string}
        totals: {$ref: "#/components/schemas/Tally"}
        by_model: {type: array, items: {$ref: "#/components/schemas/ModelUsage"}}
        by_workspace: {type: array, items: {$ref: "#/components/schemas/WorkspaceUsage"}}
        by_session: {type: array, items: {$ref: "#/components/schemas/UsageBySession"}}
        by_period: {type: array, items: {$ref: "#/components/schemas/PeriodUsage"}}
    SessionUsage:
      type: object
      required: [session_id, totals, models]
      properties:
        session_id: {type: string}
        totals: {$ref: "#/components/schemas/Tally"}
        models: {type: array, items: {$ref: "#/components/schemas/ModelUsage"}}
    Limits:
      type: object
      properties:
        max_tokens: {type: integer, format: int64}
        max_cost_usd: {type: number}
        period: {type: string, enum: [day, month, total], description: "Of the two caps, in UTC; by default total"}
        max_running: {type: integer, description: "Further turns queue"}
        max_sessions: {type: integer, description: "Tasks count too"}
        max_disk_mb: {type: integer, format: int64, description: "Files, snapshots and the database; by default three quarters of the space that other namespaces leave"}
        max_memory_mb: {type: integer, format: int64, description: "Sandboxes and heap together; the default share of each applies as well"}
        requests_per_minute: {type: integer, format: int64}
    AuditEntry:
      type: object
      required: [id, at, actor, action, target, ok]
      properties:
        id: {type: string}
        at: {type: string, format: date-time}
        actor: {type: string}
        key_id: {type: string}
        action: {type: string}
        target: {type: string}
        ok: {type: boolean}
        detail: {type: string}
    Audit:
      type: object
      required: [entries, total]
      properties:
        entries: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
        total: {type: integer, format: int64}
    FeedEvent:
      type: object
      required: [type, id]
      properties:
        type: {type: string, enum: [session, session_deleted, task, task_deleted]}
        id: {type: string}
        state: {$ref: "#/components/schemas/SessionState"}
        needs_input: {type: boolean}
        outcome: {type: string, enum: [ok, error, aborted, budget]}
        status: {$ref: "#/components/schemas/TaskStatus"}
    FeedFrame:
      type: object
      required: [seq, event]
      properties:
        seq: {type: integer}
        event: {$ref: "#/components/schemas/FeedEvent"}
    StorageSettings:
      type: object
      required: [enabled, endpoint, bucket, prefix, region, access_key_id, has_secret]
      properties:
        enabled: {type: boolean}
        endpoint: {type: [string, "null"]}
        bucket: {type: [string, "null"]}
        prefix: {type: [string, "null"]}
        region: {type: [string, "null"]}
        access_key_id: {type: [string, "null"]}
        has_secret: {type: boolean}
    Storage:
      type: object
      required: [storage]
      properties:
        storage: {$ref: "#/components/schemas/StorageSettings"}
    NewStorage:
      type: object
      properties:
        enabled: {type: boolean}
        endpoint: {type: [string, "null"]}
        bucket: {type: [string, "null"]}
        prefix: {type: [string, "null"]}
        region: {type: [string, "null"]}
        access_key_id: {type: [string, "null"]}
        secret_access_key: {type: [string, "null"]}
    Remote:
      type: object
      required: [enabled, last_sync_at, error]
      properties:
        enabled: {type: boolean}
        last_sync_at: {type: [string, "null"]}
        error: {type: [string, "null"]}
    Plan: {type: [object, "null"], required: [title, body, revision, updatedAt], properties: {title: {type: string}, body: {type: string}, revision: {type: integer}, updatedAt: {type: string, format: date-time}}}
    CurrentPlan:
      type: object
      required: [plan]
      properties:
        plan: {$ref: "#/components/schemas/Plan"}
    Todo:
      type: object
      required: [id, content, activeForm, status]
      properties:
        id: {type: string}
        content: {type: string}
        activeForm: {type: string}
        status: {type: string, enum: [pending, in_progress, completed]}
    Checklist:
      type: object
      required: [tasks]
      properties:
        tasks: {type: array, items: {$ref: "#/components/schemas/Todo"}}
    Extension:
      type: object
      required: [name, description]
      properties:
        name: {type: string}
        description: {type: string}
    Extensions:
      type: object
      required: [slash, skills, mentions]
      properties:
        slash: {type: array, items: {$ref: "#/components/schemas/Extension"}}
        skills: {type: array, items: {$ref: "#/components/schemas/Extension"}}
        mentions: {type: array, items: {$ref: "#/components/schemas/Extension"}}
    NewSessionProfile:
      type: object
      required: [profile_id]
      properties:
        profile_id: {type: string}
    CurrentProfile:
      type: object
      required: [profile_id, model_label]
      properties:
        profile_id: {type: string}
        model_label: {type: [string, "null"]}
    NewAgent:
      type: object
      required: [role]
      properties:
        role: {type: string}
        label: {type: string}
    Agent:
      type: object
      required: [id, label, role, active, busy, createdAt, lastActiveAt, turnCount]
      properties:
        id: {type: string}
        label: {type: string}
        role: {type: string}
        active: {type: boolean}
        busy: {type: boolean}
        createdAt: {type: integer, format: int64}
        lastActiveAt: {type: integer, format: int64}
        turnCount: {type: integer}
    Roster:
      type: object
      required: [agents, active_agent_id]
      properties:
        agents: {type: array, items: {$ref: "#/components/schemas/Agent"}}
        active_agent_id: {type: string}
        agent_id: {type: string, description: "The one just added"}
    Checkpoint:
      type: object
      required: [id, created_at, prompt]
      properties:
        id: {type: string}
        created_at: {type: string, format: date-time}
        prompt: {type: [string, "null"], description: "The start of the message that followed it; null for the state that a rewind left"}
    Checkpoints:
      type: object
      required: [checkpoints]
      properties:
        checkpoints: {type: array, items: {$ref: "#/components/schemas/Checkpoint"}}
    Rewind:
      type: object
      required: [checkpoint]
      properties:
        checkpoint: {type: string}
    Fork:
      type: object
      properties:
        checkpoint: {type: string}
    SubagentNews:
      type: object
      required: [name, phase]
      properties:
        name: {type: string}
        phase: {type: string, enum: [start, end]}
        status: {type: string, enum: [success, error]}
        message: {type: string}
    SpawnNews:
      type: object
      required: [id, label, action, role]
      properties:
        id: {type: string}
        label: {type: string}
        action: {type: string, enum: [spawned, stopped, interrupted]}
        role: {type: string}
    NewMcpIdentity:
      type: object
      description: An account on the server. It needs a token or headers
      required: [name]
      properties:
        name: {type: string}
        token: {type: string, description: "Sent as a bearer token"}
        headers: {type: object, additionalProperties: {type: string}, description: "Sent with each request. Empty for an open server"}
        label: {type: string}
    NewMcpServer:
      type: object
      description: Either a url with identities, or a command
      required: [provider]
      properties:
        provider: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"}
        url: {type: string, description: "A streamable HTTP endpoint. Unless an admin gives it, it must be public"}
        identities: {type: array, items: {$ref: "#/components/schemas/NewMcpIdentity"}, description: "1 to 20, for a url"}
        defaultIdentity: {type: string, description: "By default the first"}
        command: {type: string, description: "A program that speaks MCP over stdio, run in the sandbox"}
        args: {type: array, items: {type: string}}
        env: {type: object, additionalProperties: {type: string}, description: "Given to the command, so the agent's own commands can read it"}
    McpDiff:
      type: object
      required: [provider, added, removed, changed, unchanged]
      properties:
        provider: {type: string}
        added: {type: array, items: {type: string}}
        removed: {type: array, items: {type: string}}
        changed: {type: array, items: {type: string}}
        unchanged: {type: integer}
        error: {type: string, description: "Why the tools could not be listed, when all servers are synced"}
    McpDiffs:
      type: object
      required: [results]
      properties:
        results: {type: array, items: {$ref: "#/components/schemas/McpDiff"}}
    McpIdentity:
      type: object
      required: [name]
      properties:
        name: {type: string}
        label: {type: string}
    McpProvider:
      type: object
      required: [provider, url, default_identity, identities, tools, synced_at]
      properties:
        provider: {type: string}
        url: {type: [string, "null"], description: "Without its login and query. Null for a command"}
        command: {type: string}
        default_identity: {type: [string, "null"]}
        identities: {type: array, items: {$ref: "#/components/schemas/McpIdentity"}}
        tools: {type: array, items: {type: string}}
        synced_at: {type: string, format: date-time}
    McpProviders:
      type: object
      required: [providers, total]
      properties:
        providers: {type: array, items: {$ref: "#/components/schemas/McpProvider"}}
        total: {type: integer}
    McpStatus:
      type: object
      required: [id, name, url, active, state, toolCount, tools]
      properties:
        id: {type: string}
        name: {type: string}
        url: {type: string, description: "Empty if it has none"}
        description: {type: string}
        tags: {type: array, items: {type: string}}
        active: {type: boolean}
        state: {type: string, enum: [connected, error, inactive]}
        toolCount: {type: integer}
        tools: {type: array, items: {type: string}}
        error: {type: string}
    KnownProvider:
      type: object
      required: [id, label, description, env_var, default_models, needs_api_key, reasoning_capable]
      properties:
        id: {type: string}
        label: {type: string}
        description: {type: string}
        env_var: {type: [string, "null"]}
        default_models: {type: array, items: {type: string}}
        needs_api_key: {type: boolean}
        reasoning_capable: {type: boolean}
    ModelAdapter:
      type: object
      required: [id, label, description]
      properties:
        id: {type: string, enum: [openai-compat, mimo, openai-responses]}
        label: {type: string}
        description: {type: string}
    ModelCatalog:
      type: object
      required: [providers, adapters]
      properties:
        providers: {type: array, items: {$ref: "#/components/schemas/KnownProvider"}}
        adapters: {type: array, items: {$ref: "#/components/schemas/ModelAdapter"}}
    Reasoning:
      type: object
      required: [kind]
      properties:
        kind: {type: string, enum: ["off", effort, reasoningObject, thinking, qwenThinking]}
        effort: {type: string, enum: [none, minimal, low, medium, high, xhigh, max], description: "Required by `effort` and `reasoningObject`"}
        max_tokens: {type: integer, description: "For `reasoningObject`"}
        budget_tokens: {type: integer, description: "Required by `thinking`, optional for `qwenThinking`"}
        enabled: {type: boolean, description: "Required by `qwenThinking`"}
    NewReasoning:
      type: object
      properties:
        reasoning: {oneOf: [{$ref: "#/components/schemas/Reasoning"}, {type: string, enum: ["off", none, minimal, low, medium, high, xhigh, max]}, {type: "null"}], description: "A string is an effort, and null is off"}
    ReasoningOption:
      type: object
      required: [label, value]
      properties:
        label: {type: string}
        value: {$ref: "#/components/schemas/Reasoning"}
    ReasoningOptions:
      type: object
      required: [options]
      properties:
        options: {type: array, items: {$ref: "#/components/schemas/ReasoningOption"}}
    Provider:
      type: object
      required: [id, type, based_on, adapter, base_url, context_limit, has_api_key, header_names]
      properties:
        id: {type: string}
        type: {type: string, enum: [known, custom]}
        based_on: {type: [string, "null"]}
        adapter: {type: [string, "null"], enum: [openai-compat, mimo, openai-responses, null]}
        base_url: {type: [string, "null"]}
        context_limit: {type: [integer, "null"], minimum: 1024, maximum: 100000000}
        has_api_key: {type: boolean}
        header_names: {type: array, items: {type: string}, description: "The names of the stored headers, in lower case"}
    Providers:
      type: object
      required: [providers]
      properties:
        providers: {type: array, items: {$ref: "#/components/schemas/Provider"}}
    NewProvider:
      type: object
      required: [id]
      properties:
        id: {type: string}
        type: {type: string, description: "Ignored: it follows from the id"}
        baseURL: {type: [string, "null"], description: "Must be public unless the caller is an admin"}
        apiKey: {type: [string, "null"], description: "Write-only"}
        headers: {type: object, additionalProperties: {type: string}, maxProperties: 32, description: "Secret headers for every request to this provider. Replaces all stored ones"}
        basedOn: {type: [string, "null"], description: "The known provider that a custom one behaves as"}
        adapter: {type: [string, "null"], enum: [openai-compat, mimo, openai-responses, null]}
        contextLimit: {type: [integer, "null"], minimum: 1024, maximum: 100000000}
    ProviderModels:
      type: object
      required: [models]
      properties:
        models: {type: array, items: {type: string}}
        modalities: {type: object, additionalProperties: {type: array, items: {type: string}}}
    Profile:
      type: object
      required: [id, label, provider_id, model, reasoning, reasoning_label, context_limit, input_modalities, last_used_at, adapter, fallback, engine]
      properties:
        id: {type: string}
        label: {type: string}
        provider_id: {type: string}
        model: {type: string}
        reasoning: {$ref: "#/components/schemas/Reasoning"}
        reasoning_label: {type: string}
        context_limit: {type: [integer, "null"], minimum: 1024, maximum: 100000000}
        input_modalities: {type: [array, "null"], items: {type: string}, description: "Always null"}
        last_used_at: {type: [string, "null"], format: date-time, description: "When it was last activated"}
        adapter: {type: [string, "null"], enum: [openai-compat, mimo, openai-responses, null]}
        fallback: {type: array, items: {type: string}}
        engine: {type: [string, "null"]}
    Profiles:
      type: object
      required: [profiles, active_profile_id]
      properties:
        profiles: {type: array, items: {$ref: "#/components/schemas/Profile"}}
        active_profile_id: {type: [string, "null"]}
    ActiveProfile:
      type: object
      required: [active_profile_id]
      properties:
        active_profile_id: {type: string}
    NewProfile:
      type: object
      required: [providerId, model]
      properties:
        providerId: {type: string}
        model: {type: string}
        label: {type: [string, "null"]}
        reasoning: {oneOf: [{$ref: "#/components/schemas/Reasoning"}, {type: string, enum: ["off", none, minimal, low, medium, high, xhigh, max]}, {type: "null"}], description: "A string is an effort"}
        contextLimit: {type: [integer, "null"], minimum: 1024, maximum: 100000000}
        adapter: {type: [string, "null"], enum: [openai-compat, mimo, openai-responses, null]}
        fallback: {type: array, maxItems: 8, items: {type: string}, description: "The profiles that take over on a rate limit, a spent quota or an outage"}
        engine: {type: [string, "null"], description: "The coding CLI that runs the turns"}
        activate: {type: boolean}
    NewRepo:
      type: object
      required: [name]
      properties:
        name: {type: string}
        path: {type: string}
        url: {type: string}
        auth: {type: string, enum: [github, none]}
        description: {type: string}
        default_base: {type: string, description: "By default the repository's own branch"}
        test_command: {type: string}
        allowed_test_commands: {type: array, items: {type: string}, description: "Patterns that a caller's command must match whole"}
        test_network: {type: boolean}
        template: {type: string}
        params: {type: object, additionalProperties: {type: string}, description: "For the template"}
        routing: {type: object, additionalProperties: {type: string}, description: "A profile for each size"}
        escalate_to: {type: string}
    Repo:
      type: object
      required: [name, description, default_base, source, template, default_test_command, allowed_test_command_patterns]
      properties:
        name: {type: string}
        description: {type: [string, "null"]}
        default_base: {type: string}
        source: {type: string, enum: [path, url]}
        template: {type: [string, "null"]}
        default_test_command: {type: [string, "null"]}
        allowed_test_command_patterns: {type: array, items: {type: string}}
    Repos:
      type: object
      required: [repos]
      properties:
        repos: {type: array, items: {$ref: "#/components/schemas/Repo"}}
    Bundle:
      type: object
      required: [id]
      properties:
        id: {type: string}
    Details:
      type: object
      required: [task_id, kind, content, offset, next_offset, total_bytes, eof]
      properties:
        task_id: {type: string}
        kind: {type: string, enum: [activity, diff, test_log, setup_log, baseline_log, original_test_log, final_message, raw_events, stderr]}
        content: {type: string}
        offset: {type: integer, format: int64}
        next_offset: {type: integer, format: int64}
        total_bytes: {type: integer, format: int64}
        eof: {type: boolean}
    Handoff:
      type: object
      properties:
        state: {type: string, enum: [done, needs_review, needs_fix, retryable, needs_approval, needs_input, blocked, closed]}
        owner: {type: string}
        next_action: {type: string}
        note: {type: string}
    Cleanup:
      type: object
      properties:
        discard_unmerged_changes: {type: boolean}
    Cleaned:
      type: object
      required: [task_id, removed_worktree, merged]
      properties:
        task_id: {type: string}
        removed_worktree: {type: boolean}
        merged: {type: [boolean, "null"]}
    Sweep:
      type: object
      properties:
        days: {type: integer, description: "After which a workspace goes; 7"}
        task_days: {type: integer, description: "After which a task goes; 30"}
    Swept:
      type: object
      required: [cleaned, deleted]
      properties:
        cleaned: {type: array, items: {type: string}}
        deleted: {type: array, items: {type: string}}
    NamedAgentFields:
      type: object
      properties:
        name: {type: string, description: "Required at creation, and unique in any letter case"}
        description: {type: string}
        title: {type: string}
        purpose: {type: string}
        avatarShape: {type: string}
        avatarColor: {type: string}
        profileId: {type: string}
        template: {type: string}
        workspaceId: {type: string}
        permissionMode: {type: string, enum: [normal, auto, bypass]}
    NamedAgent:
      type: object
      required: [id, name, description, title, purpose, avatarShape, avatarColor, profileId, template, workspaceId, permissionMode, createdAt, sessionId, isRunning, isAwaitingUser, lastActiveAt]
      properties:
        id: {type: string}
        name: {type: string}
        description: {type: string}
        title: {type: [string, "null"]}
        purpose: {type: [string, "null"]}
        avatarShape: {type: [string, "null"]}
        avatarColor: {type: [string, "null"]}
        profileId: {type: [string, "null"]}
        template: {type: [string, "null"]}
        workspaceId: {type: [string, "null"]}
        permissionMode: {type: string, enum: [normal, auto, bypass]}
        createdAt: {type: string, format: date-time}
        sessionId: {type: string}
        isRunning: {type: boolean}
        isAwaitingUser: {type: boolean}
        lastActiveAt: {type: string, format: date-time}
    NamedAgents:
      type: object
      required: [agents, total]
      properties:
        agents: {type: array, items: {$ref: "#/components/schemas/NamedAgent"}}
        total: {type: integer}
    Cloning:
      type: object
      properties:
        name: {type: string}
        withMemory: {type: boolean}
    Stopped:
      type: object
      required: [aborted, hadActiveRun]
      properties:
        aborted: {type: boolean}
        hadActiveRun: {type: boolean}
    Secret:
      type: object
      required: [connector, field, origin]
      properties:
        connector: {type: string}
        field: {type: string}
        origin: {type: [string, "null"]}
    Secrets:
      type: object
      required: [secrets]
      properties:
        secrets: {type: array, items: {$ref: "#/components/schemas/Secret"}}
    NewFact:
      type: object
      required: [content]
      properties:
        content: {type: string}
        tier: {type: string, enum: [profile, log, note]}
    Fact:
      type: object
      required: [id, content, kind, createdAt]
      properties:
        id: {type: string}
        content: {type: string}
        kind: {type: string, enum: [profile, log, note]}
        createdAt: {type: string, format: date-time}
    Facts:
      type: object
      required: [memories, total]
      properties:
        memories: {type: array, items: {$ref: "#/components/schemas/Fact"}}
        total: {type: integer}
    Broadcast:
      type: object
      required: [targets, message]
      properties:
        targets: {description: "The word all, or an array of ids and names"}
        message: {type: string}
    Spread:
      type: object
      required: [total, scheduled, refused]
      properties:
        total: {type: integer}
        scheduled: {type: integer}
        refused: {type: object, additionalProperties: {type: string}}
    RoomFields:
      type: object
      properties:
        name: {type: string}
        members: {type: array, items: {type: string}}
        maxRounds: {type: integer}
        permissionMode: {type: string, enum: [normal, auto, bypass]}
        workspaceId: {type: string}
    Remark:
      type: object
      required: [speaker, text, kind, timestampMs]
      properties:
        speaker: {type: string}
        text: {type: string}
        kind: {type: string, enum: [user, agent]}
        agentId: {type: string}
        timestampMs: {type: integer, format: int64}
    Room:
      type: object
      required: [id, name, memberIds, maxRounds, permissionMode, workspaceId, createdAt, sessionId, isRunning]
      properties:
        id: {type: string}
        name: {type: string}
        memberIds: {type: array, items: {type: string}}
        maxRounds: {type: integer}
        permissionMode: {type: string, enum: [normal, auto, bypass]}
        workspaceId: {type: [string, "null"]}
        createdAt: {type: string, format: date-time}
        sessionId: {type: string}
        isRunning: {type: boolean}
        turns: {type: array, items: {$ref: "#/components/schemas/Remark"}}
    Rooms:
      type: object
      required: [rooms]
      properties:
        rooms: {type: array, items: {$ref: "#/components/schemas/Room"}}
    JobSource:
      type: object
      required: [name]
      properties:
        name: {type: string}
        ref: {type: string}
    QuietHours:
      type: object
      required: [start, end]
      properties:
        start: {type: string}
        end: {type: string}
    JobFile:
      type: object
      required: [schema_version, job_id, idempotency_key, goal, done_when, seats]
      properties:
        schema_version: {type: integer}
        job_id: {type: string}
        idempotency_key: {type: string}
        goal: {type: string}
        done_when: {type: string}
        seats: {type: array, items: {type: string}}
        on_awaiting_user: {type: string, enum: [stop]}
        isolation: {type: string, enum: [clone, room]}
        mode: {type: string, enum: [research, recommend, implement]}
        actions_allowed: {type: array, items: {type: string}}
        actions_forbidden: {type: array, items: {type: string}}
        sources: {type: array, items: {$ref: "#/components/schemas/JobSource"}}
        side_effect: {type: string, enum: [read, mutate]}
        deadline: {type: string, format: date-time}
        quiet_hours: {$ref: "#/components/schemas/QuietHours"}
        repo: {type: string}
        base_branch: {type: string}
        branch_name: {type: string}
        test_command: {type: string}
        pr: {type: boolean}
        implementer: {type: string}
    Packet:
      type: object
      required: [status, turns]
      properties:
        status: {type: string, enum: [queued, running, done, awaiting-user, timeout, failed]}
        recommendation: {type: string}
        turns: {type: array, items: {$ref: "#/components/schemas/Remark"}}
        error: {type: string}
    Job:
      type: object
      required: [schema_version, job_id, idempotency_key, goal, done_when, seats, task_id, packet]
      properties:
        schema_version: {type: integer}
        job_id: {type: string}
        idempotency_key: {type: string}
        goal: {type: string}
        done_when: {type: string}
        seats: {type: array, items: {type: string}}
        on_awaiting_user: {type: string, enum: [stop]}
        isolation: {type: string, enum: [clone, room]}
        mode: {type: string, enum: [research, recommend, implement]}
        actions_allowed: {type: array, items: {type: string}}
        actions_forbidden: {type: array, items: {type: string}}
        sources: {type: array, items: {$ref: "#/components/schemas/JobSource"}}
        side_effect: {type: string, enum: [read, mutate]}
        deadline: {type: string, format: date-time}
        quiet_hours: {$ref: "#/components/schemas/QuietHours"}
        repo: {type: string}
        base_branch: {type: string}
        branch_name: {type: string}
        test_command: {type: string}
        pr: {type: boolean}
        implementer: {type: string}
        task_id: {type: string}
        packet: {$ref: "#/components/schemas/Packet"}
    Jobs:
      type: object
      required: [jobs]
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
    AutomationFields:
      type: object
      description: The first four are required at creation
      properties:
        agentId: {type: string, description: "An id or a name"}
        name: {type: string}
        prompt: {type: string}
        trigger: {description: "{type: cron, schedule, timezone?}, {type: once, at}, {type: <platform>, <path>: <text>…}, or a group or list of them"}
        isEnabled: {type: boolean}
        provenance: {type: string, enum: [user, untrusted]}
    AutomationRun:
      type: object
      required: [at, cause, status]
      properties:
        at: {type: string, format: date-time}
        cause: {type: string}
        status: {type: string, enum: [sent, skipped, queued, refused]}
        messageId: {type: string}
        error: {type: string}
    Automation:
      type: object
      required: [id, agentId, name, prompt, trigger, isEnabled, provenance, createdAt, lastRunAt, nextRunAt, runs]
      properties:
        id: {type: string}
        agentId: {type: string}
        name: {type: string}
        prompt: {type: string}
        trigger: {description: "{type: cron, schedule, timezone?}, {type: once, at}, {type: <platform>, <path>: <text>…}, or a group or list of them"}
        isEnabled: {type: boolean}
        provenance: {type: string, enum: [user, untrusted]}
        createdAt: {type: string, format: date-time}
        lastRunAt: {type: [string, "null"], format: date-time}
        nextRunAt: {type: [string, "null"], format: date-time}
        runs: {type: array, items: {$ref: "#/components/schemas/AutomationRun"}}
        keyId: {type: string, description: "The key that last set its prompt or trigger, or enabled it"}
        pausedReason: {type: string, description: "Why Garage disabled it: that key is revoked or expired"}
    Automations:
      type: object
      required: [automations, total]
      properties:
        automations: {type: array, items: {$ref: "#/components/schemas/Automation"}}
        total: {type: integer}
    Listener:
      type: object
      required: [id, platform, isConnected, neededByCount]
      properties:
        id: {type: string}
        platform: {type: string, enum: [github, slack, linear, sentry, pagerduty, microsoftTeams, webhook]}
        isConnected: {type: boolean}
        neededByCount: {type: integer}
    Listeners:
      type: object
      required: [listeners]
      properties:
        listeners: {type: array, items: {$ref: "#/components/schemas/Listener"}}
    ListenerSecret:
      type: object
      properties:
        secret: {type: string}
    ConnectedListener:
      type: object
      required: [id, path, secret]
      properties:
        id: {type: string}
        path: {type: string}
        secret: {type: string}
    Heard:
      type: object
      required: [fired]
      properties:
        fired: {type: integer}
        challenge: {type: string}
    SearchResult:
      type: object
      required: [sessionId, agentId, entryId, role, timestampMs, snippet]
      properties:
        sessionId: {type: string}
        agentId: {type: [string, "null"]}
        entryId: {type: string}
        role: {type: string, enum: [user, assistant]}
        timestampMs: {type: integer, format: int64}
        snippet: {type: string}
    SearchResults:
      type: object
      required: [results]
      properties:
        results: {type: array, items: {$ref: "#/components/schemas/SearchResult"}}
    DigestAgent:
      type: object
      required: [id, name, state, memories, messages, tokens]
      properties:
        id: {type: string}
        name: {type: string}
        state: {type: string, enum: [working, waiting, idle]}
        memories: {type: integer}
        messages: {type: integer}
        tokens: {type: integer, format: int64}
    DigestAutomation:
      type: object
      required: [id, agentId, name, trigger, isEnabled, lastRunAt, nextRunAt]
      properties:
        id: {type: string}
        agentId: {type: string}
        name: {type: string}
        trigger: {description: "{type: cron, schedule, timezone?}, {type: once, at}, {type: <platform>, <path>: <text>…}, or a group or list of them"}
        isEnabled: {type: boolean}
        lastRunAt: {type: [string, "null"], format: date-time}
        nextRunAt: {type: [string, "null"], format: date-time}
    DigestUsage:
      type: object
      required: [tokens_in, tokens_out, cost_usd, cost_known]
      properties:
        tokens_in: {type: integer, format: int64}
        tokens_out: {type: integer, format: int64}
        cost_usd: {type: number}
        cost_known: {type: boolean}
    Digest:
      type: object
      required: [version, namespace, defaultModel, agents, rooms, automations, listeners, sessions, usage]
      properties:
        version: {type: string}
        namespace: {type: string}
        defaultModel: {type: [string, "null"]}
        agents: {type: array, items: {$ref: "#/components/schemas/DigestAgent"}}
        rooms: {type: integer}
        automations: {type: array, items: {$ref: "#/components/schemas/DigestAutomation"}}
        listeners: {type: array, items: {$ref: "#/components/schemas/Listener"}}
        sessions: {type: integer}
        usage: {$ref: "#/components/schemas/DigestUsage"}
    Project:
      type: object
      required: [id, name, powers, queued, needs, pendingRules]
      properties:
        id: {type: string, description: "The workspace's"}
        name: {type: string}
        powers: {type: [string, "null"], enum: [speak, nudge, assign, null], description: Null while the seat is empty}
        queued: {type: integer, description: The items that are not done}
        needs: {type: array, items: {$ref: "#/components/schemas/Need"}, description: "The open ones, oldest first"}
        pendingRules: {type: array, items: {$ref: "#/components/schemas/Rule"}}
    Projects:
      type: object
      required: [projects]
      properties:
        projects: {type: array, items: {$ref: "#/components/schemas/Project"}}
    SeatFields:
      type: object
      properties:
        sessionId: {type: string, description: "For adopting"}
        powers: {type: string, enum: [speak, nudge, assign]}
        profile: {type: string}
        goal: {type: string, description: "The person's first words to a new seat"}
    SeatLine:
      type: object
      required: [text, by, at]
      properties:
        text: {type: string}
        by: {type: string}
        at: {type: string, format: date-time}
    Words:
      type: object
      required: [text]
      properties:
        text: {type: string}
    Seat:
      type: object
      required: [occupied, sessionId, powers, adopted, since, profile, next, already, lines]
      properties:
        occupied: {type: boolean}
        sessionId: {type: [string, "null"]}
        powers: {type: [string, "null"], enum: [speak, nudge, assign, null]}
        adopted: {type: boolean}
        since: {type: [string, "null"], format: date-time}
        profile: {type: [string, "null"]}
        next: {type: [string, "null"], description: "The profile that the policy would give it now, if that is another"}
        already: {type: boolean}
        lines: {type: array, items: {$ref: "#/components/schemas/SeatLine"}}
    NewReport:
      type: object
      required: [state]
      properties:
        state: {type: string}
        blocked: {type: string}
        need: {type: string}
        cost: {type: string}
        raw: {type: string}
    Report:
      type: object
      required: [id, agent, state, blocked, need, cost, raw, at, readAt]
      properties:
        id: {type: string}
        agent: {type: string}
        state: {type: string}
        blocked: {type: [string, "null"]}
        need: {type: [string, "null"]}
        cost: {type: [string, "null"]}
        raw: {type: [string, "null"]}
        at: {type: string, format: date-time}
        readAt: {type: [string, "null"], format: date-time}
    Reports:
      type: object
      required: [reports]
      properties:
        reports: {type: array, items: {$ref: "#/components/schemas/Report"}}
    NewNeed:
      type: object
      required: [text]
      properties:
        text: {type: string}
        recommend: {type: string}
        proof: {type: string}
        cost: {type: string}
    Need:
      type: object
      required: [id, text, recommend, proof, cost, created, doneAt, outcome]
      properties:
        id: {type: string}
        text: {type: string}
        recommend: {type: [string, "null"]}
        proof: {type: [string, "null"]}
        cost: {type: [string, "null"]}
        created: {type: string, format: date-time}
        doneAt: {type: [string, "null"], format: date-time}
        outcome: {type: [string, "null"]}
    Needs:
      type: object
      required: [needs]
      properties:
        needs: {type: array, items: {$ref: "#/components/schemas/Need"}}
    NeedAnswer:
      type: object
      required: [answer]
      properties:
        answer: {type: string}
    Recalled:
      type: object
      required: [question, rules, decided, thin]
      properties:
        question: {type: string}
        rules: {type: array, items: {type: string}}
        decided: {type: array, items: {type: string}}
        thin: {type: boolean}
    WorkerEnvelope:
      type: object
      properties:
        write: {type: string, enum: [none, worktree]}
        network: {type: boolean}
        commit: {type: boolean}
        deny: {type: array, items: {type: string}}
    NewWorker:
      type: object
      required: [name, role, task]
      properties:
        name: {type: string}
        role: {type: string, enum: [scout, builder, verifier]}
        task: {type: string}
        item: {type: string, description: "A queue item to claim for it"}
        of: {type: string, description: "For a verifier, whose patch"}
        profile: {type: string}
        allow: {type: array, items: {type: string, enum: [network, commit]}}
    Worker:
      type: object
      required: [name, sessionId, owned, state, since]
      properties:
        name: {type: string}
        sessionId: {type: string, description: "A worker's task has this id too"}
        role: {type: string, enum: [scout, builder, verifier]}
        owned: {type: boolean}
        state: {type: string, enum: [working, waiting, idle]}
        doing: {type: string}
        needsYou: {type: string}
        since: {type: string, format: date-time}
        profile: {type: string}
        envelope: {$ref: "#/components/schemas/WorkerEnvelope"}
        because: {type: string}
    Workers:
      type: object
      required: [agents]
      properties:
        agents: {type: array, items: {$ref: "#/components/schemas/Worker"}}
    WorkerEnding:
      type: object
      required: [verdict, summary, needs, diffstat]
      properties:
        verdict: {type: string}
        summary: {type: string}
        needs: {type: [string, "null"]}
        diffstat: {type: [string, "null"]}
    WorkerReading:
      type: object
      required: [agent, answer, ending]
      properties:
        agent: {$ref: "#/components/schemas/Worker"}
        answer: {type: [string, "null"]}
        ending: {oneOf: [{$ref: "#/components/schemas/WorkerEnding"}, {type: "null"}]}
    NewQueueItem:
      type: object
      required: [title]
      properties:
        title: {type: string}
        detail: {type: string}
        proof: {type: string, description: "In words"}
        proofCommand: {type: string, description: "What Garage runs to finish it"}
        allowTestChanges: {type: boolean, description: "Lets the proof pass with tests that the worker changed or removed"}
        weight: {type: integer}
    QueueItem:
      type: object
      required: [id, title, detail, proof, proofCommand, weight, created, state, attempts, takenBy, takenAt, doneAt, outcome, verified]
      properties:
        id: {type: string}
        title: {type: string}
        detail: {type: [string, "null"]}
        proof: {type: [string, "null"]}
        proofCommand: {type: [string, "null"]}
        allowTestChanges: {type: [boolean, "null"]}
        weight: {type: integer}
        created: {type: string, format: date-time}
        state: {type: string, enum: [open, claimed, flagged, done]}
        attempts: {type: integer}
        takenBy: {type: [string, "null"]}
        takenAt: {type: [string, "null"], format: date-time}
        doneAt: {type: [string, "null"], format: date-time}
        outcome: {type: [string, "null"]}
        verified: {type: boolean}
    QueueItems:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/QueueItem"}}
    ItemClaim:
      type: object
      properties:
        agent: {type: string}
    ItemOutcome:
      type: object
      properties:
        outcome: {type: string}
    Evidence:
      type: object
      description: "Also a delegation's `result.data.evidence`. The counts are null if the tests' output was not recognised"
      required: [executed, passed, failed, skipped, fixed, broken, already_failing, removed, added]
      properties:
        executed: {type: [integer, "null"]}
        passed: {type: [integer, "null"]}
        failed: {type: [integer, "null"]}
        skipped: {type: [integer, "null"]}
        fixed: {type: array, maxItems: 100, items: {type: string}}
        broken: {type: array, maxItems: 100, items: {type: string}}
        already_failing: {type: array, maxItems: 100, items: {type: string}}
        removed: {type: array, maxItems: 100, items: {type: string}}
        added: {type: array, maxItems: 100, items: {type: string}}
    Proof:
      type: object
      required: [passed, verdict, message, output, changedTestFiles, evidence]
      properties:
        passed: {type: boolean, description: "Whether the verdict is `success`"}
        verdict: {type: string}
        message: {type: string}
        evidence: {oneOf: [{$ref: "#/components/schemas/Evidence"}, {type: "null"}]}
        output: {type: string}
        changedTestFiles: {type: array, items: {type: string}}
    FinishedItem:
      type: object
      required: [finished, item, proof]
      properties:
        finished: {type: boolean}
        item: {$ref: "#/components/schemas/QueueItem"}
        proof: {oneOf: [{$ref: "#/components/schemas/Proof"}, {type: "null"}]}
    Chain:
      type: object
      required: [value]
      properties:
        value: {type: array, items: {type: string}, description: "1 to 4 profiles"}
        ask: {type: boolean}
    PolicyCondition:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [always, budget, hours]}
        remainingAtMost: {type: integer}
        days: {type: array, items: {type: integer}}
        from: {type: string}
        to: {type: string}
        timezone: {type: string}
    PolicyRule:
      type: object
      required: [name, when, chains]
      properties:
        name: {type: string}
        enabled: {type: boolean}
        when: {type: array, items: {$ref: "#/components/schemas/PolicyCondition"}}
        chains: {type: object, additionalProperties: {$ref: "#/components/schemas/Chain"}}
    PolicyLimits:
      type: object
      properties:
        maxWorkers: {type: integer}
        turnMinutes: {type: number}
        maxRetries: {type: integer}
    PolicyCheckout:
      type: object
      properties:
        repo: {type: string}
        template: {type: string}
        setupCommand: {type: string}
        testCommand: {type: string}
    Policy:
      type: object
      properties:
        base: {type: object, additionalProperties: {$ref: "#/components/schemas/Chain"}, description: "By seat, scout, builder and verifier"}
        rules: {type: array, items: {$ref: "#/components/schemas/PolicyRule"}}
        workerDefault: {$ref: "#/components/schemas/WorkerEnvelope"}
        ceiling: {$ref: "#/components/schemas/WorkerEnvelope"}
        limits: {$ref: "#/components/schemas/PolicyLimits"}
        checkout: {$ref: "#/components/schemas/PolicyCheckout"}
    PolicyName:
      type: object
      required: [name]
      properties:
        name: {type: string}
    ReadyPolicies:
      type: object
      required: [policies]
      properties:
        policies: {type: object, additionalProperties: {$ref: "#/components/schemas/Policy"}}
    RoleChoice:
      type: object
      required: [role, chain, ready, ask, because]
      properties:
        role: {type: string}
        chain: {type: array, items: {type: string}}
        ready: {type: array, items: {type: string}}
        ask: {type: boolean}
        because: {type: string}
    PolicyState:
      type: object
      required: [roles]
      properties:
        roles: {type: array, items: {$ref: "#/components/schemas/RoleChoice"}}
    NewRule:
      type: object
      required: [match, setting]
      properties:
        match: {type: string, description: "Such as Edit(deploy/*) or Bash(git push:*)"}
        setting: {type: string, enum: [allow, ask, never]}
    Rule:
      type: object
      required: [id, project, match, setting, pending, by, byPerson, at]
      properties:
        id: {type: string}
        project: {type: string}
        match: {type: string}
        setting: {type: [string, "null"], enum: [allow, ask, never, null]}
        pending: {type: [string, "null"], enum: [allow, ask, never, null]}
        by: {type: string}
        byPerson: {type: boolean}
        adminSetting: {type: string, enum: [allow, ask, never], description: "What an admin last set. Only an admin can set a looser one, or delete the rule"}
        at: {type: string, format: date-time}
    Rules:
      type: object
      required: [rules]
      properties:
        rules: {type: array, items: {$ref: "#/components/schemas/Rule"}}
    WrittenRule:
      type: object
      required: [rule, applied, waitsForPerson]
      properties:
        rule: {$ref: "#/components/schemas/Rule"}
        applied: {type: boolean}
        waitsForPerson: {type: boolean}
    Ruling:
      type: object
      required: [setting]
      properties:
        setting: {type: string, enum: [allow, ask, never, unknown]}
    Stats:
      type: object
      required: [turns, tokens_in, tokens_out, cost_usd, cost_known, contextPct]
      properties:
        turns: {type: integer}
        tokens_in: {type: integer, format: int64}
        tokens_out: {type: integer, format: int64}
        cost_usd: {type: number}
        cost_known: {type: boolean}
        contextPct: {type: integer, minimum: 0, maximum: 100}
    FailureKind: {type: string, enum: [config, modality, auth, rate_limit, quota, network, upstream, budget, internal]}
    Frame:
      type: object
      required: [sessionId, seq, event]
      properties:
        sessionId: {type: string}
        seq: {type: integer, description: "1, 2, 3 and so on, for each connection"}
        cursor: {type: integer, format: int64, description: "On frames that come from the log, and on the last one of a snapshot. It only grows"}
        event: {$ref: "#/components/schemas/Event"}
    Event:
      description: Clients ignore types that they do not know
      oneOf:
        - {type: object, required: [type, turns, title, plan, tasks, inbox, stats], properties: {type: {const: session_hydrate}, turns: {type: array, items: {$ref: "#/components/schemas/Turn"}}, title: {type: [string, "null"]}, plan: {$ref: "#/components/schemas/Plan"}, tasks: {type: array, items: {$ref: "#/components/schemas/Todo"}}, inbox: {$ref: "#/components/schemas/Empty"}, stats: {$ref: "#/components/schemas/Stats"}}}
        - {type: object, required: [type, step, total, label, state], properties: {type: {const: provision_step}, step: {type: integer}, total: {type: integer}, label: {type: string}, state: {enum: [started, finished]}}}
        - {type: object, required: [type, busy], properties: {type: {const: busy}, busy: {type: boolean}}}
        - {type: object, required: [type, depth], properties: {type: {const: queue_depth}, depth: {type: integer}}}
        - {type: object, required: [type, turn], properties: {type: {const: turn}, turn: {$ref: "#/components/schemas/Turn"}}}
        - {type: object, required: [type, text], properties: {type: {const: text_delta}, text: {type: string}}}
        - {type: object, required: [type], properties: {type: {const: text_clear}}}
        - {type: object, required: [type, tool], properties: {type: {enum: [tool_started, tool_finished]}, tool: {$ref: "#/components/schemas/Tool"}}}
        - {type: object, required: [type, slot], properties: {type: {const: display_slot_pushed}, slot: {$ref: "#/components/schemas/Slot"}}}
        - {type: object, required: [type, slotId], properties: {type: {const: display_slot_resolved}, slotId: {type: string}}}
        - {type: object, required: [type, stats], properties: {type: {const: stats}, stats: {$ref: "#/components/schemas/Stats"}}}
        - {type: object, required: [type, mode], properties: {type: {const: permission_mode_changed}, mode: {$ref: "#/components/schemas/PermissionMode"}}}
        - {type: object, required: [type, agents, activeId], properties: {type: {const: agent_roster}, agents: {type: array, items: {$ref: "#/components/schemas/Agent"}}, activeId: {type: string}}}
        - {type: object, required: [type, kind, message, hint], properties: {type: {const: error}, kind: {$ref: "#/components/schemas/FailureKind"}, message: {type: string}, detail: {type: string}, hint: {type: string}, retryAfterSec: {type: integer}}}
        - {type: object, required: [type, state], properties: {type: {const: model_status}, state: {enum: [waiting, active]}, elapsedSec: {type: integer}}}
        - {type: object, required: [type, attempt, wait_ms, kind, message], properties: {type: {const: model_retry}, attempt: {type: integer}, wait_ms: {type: integer}, kind: {$ref: "#/components/schemas/FailureKind"}, message: {type: string}}}
        - {type: object, required: [type, title], properties: {type: {const: title}, title: {type: string}}}
        - {type: object, required: [type, plan], properties: {type: {const: plan}, plan: {$ref: "#/components/schemas/Plan"}}}
        - {type: object, required: [type, tasks], properties: {type: {const: tasks}, tasks: {type: array, items: {$ref: "#/components/schemas/Todo"}}}}
        - {type: object, required: [type, phase], properties: {type: {const: compaction}, phase: {type: string, enum: [start, end]}}}
        - {type: object, required: [type, name], properties: {type: {const: hook}, name: {type: string}}}
        - {type: object, required: [type, name, source], properties: {type: {const: skill}, name: {type: string}, source: {type: string, enum: [user, agent]}}}
        - {type: object, required: [type, name, phase], properties: {type: {const: subagent}, name: {type: string}, phase: {type: string, enum: [start, end]}, status: {type: string, enum: [success, error]}, message: {type: string}}}
        - {type: object, required: [type, agent], properties: {type: {const: orchestrator_agent}, agent: {$ref: "#/components/schemas/SpawnNews"}}}
        - {type: object, required: [type, servers], properties: {type: {const: mcp_status}, servers: {type: array, items: {$ref: "#/components/schemas/McpStatus"}}}}
        - {type: object, required: [type, from, to, kind, message], properties: {type: {const: model_fallback}, from: {type: string}, to: {type: string}, kind: {$ref: "#/components/schemas/FailureKind"}, message: {type: string}}}
        - {type: object, required: [type, error, message], properties: {type: {const: command_refused}, error: {$ref: "#/components/schemas/ErrorCode"}, message: {type: string}}}
    SocketCommand:
      description: All but `resync` need the `run` scope. A malformed or unknown one is ignored
      oneOf:
        - {type: object, required: [type, text], properties: {type: {const: send_message}, text: {type: string}, steer: {type: boolean}, images: {type: array, items: {$ref: "#/components/schemas/Image"}}}}
        - {type: object, required: [type], properties: {type: {enum: [abort, resync]}}}
        - {type: object, required: [type, slot_id, allow], properties: {type: {const: resolve_permission}, slot_id: {type: string}, allow: {type: boolean}}}
        - {type: object, required: [type, slot_id], properties: {type: {const: resolve_slot}, slot_id: {type: string}, value: {}}}
        - {type: object, required: [type, slot_id], properties: {type: {const: reject_slot}, slot_id: {type: string}, reason: {type: string}}}
        - {type: object, required: [type, mode], properties: {type: {const: set_permission_mode}, mode: {$ref: "#/components/schemas/PermissionMode"}}}
        - {type: object, required: [type, profile_id], properties: {type: {const: swap_profile}, profile_id: {type: string}}}
        - {type: object, required: [type, role], properties: {type: {const: add_agent}, role: {type: string}, label: {type: string}}}
        - {type: object, required: [type, agent_id], properties: {type: {const: switch_agent}, agent_id: {type: string}}}
        - {type: object, required: [type, agent_id], properties: {type: {const: remove_agent}, agent_id: {type: string}}}
