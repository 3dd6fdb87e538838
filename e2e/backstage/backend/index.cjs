// A Backstage backend with nothing of Claimdesk's in it. Its only addition lets a test sign in as any catalog user.
const { createBackend } = require("@backstage/backend-defaults");
const { createBackendModule } = require("@backstage/backend-plugin-api");
const auth = require("@backstage/plugin-auth-node");

const signInAsAnyone = auth.createProxyAuthProviderFactory({
  authenticator: auth.createProxyAuthenticator({
    defaultProfileTransform: async () => ({ profile: {} }),
    initialize: () => undefined,
    authenticate: async ({ req }) => ({ result: req.query.user }),
  }),
  signInResolver: ({ result }, context) => context.signInWithCatalogUser({ entityRef: { name: result } }),
});

const backend = createBackend();
for (const plugin of [
  "@backstage/plugin-auth-backend",
  "@backstage/plugin-catalog-backend",
  "@backstage/plugin-catalog-backend-module-scaffolder-entity-model",
  "@backstage/plugin-scaffolder-backend",
  "@roadiehq/scaffolder-backend-module-http-request",
]) {
  backend.add(require(plugin).default);
}
backend.add(createBackendModule({
  pluginId: "auth",
  moduleId: "anyone",
  register: (module) => module.registerInit({
    deps: { providers: auth.authProvidersExtensionPoint },
    init: async ({ providers }) => providers.registerProvider({ providerId: "anyone", factory: signInAsAnyone }),
  }),
}));
backend.start();
