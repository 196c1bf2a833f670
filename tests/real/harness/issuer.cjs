// A real OAuth server for issuer.py. Its one argument is JSON: {url, port, key, secret}.
const { Provider } = require("oidc-provider");

const { url, port, key, secret } = JSON.parse(process.argv[2]);
const SCOPES = "issues:read issues:write";

const machine = (client_id, more) => ({
  client_id,
  client_secret: secret,
  grant_types: ["client_credentials"],
  response_types: [],
  ...more,
});

const provider = new Provider(url, {
  jwks: { keys: [key] },
  scopes: ["openid", "offline_access", ...SCOPES.split(" ")],
  clients: [
    machine("acme"),
    machine("rival"),
    machine("posting", { token_endpoint_auth_method: "client_secret_post" }),
    {
      client_id: "desktop",
      application_type: "native",
      token_endpoint_auth_method: "none",
      grant_types: ["authorization_code", "refresh_token"],
      redirect_uris: ["http://127.0.0.1/callback"],
    },
  ],
  pkce: { required: () => true },
  rotateRefreshToken: true,
  extraTokenClaims: (_, token) => ({ org: token.clientId }),
  features: {
    clientCredentials: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: { getResourceServerInfo: () => ({ scope: SCOPES, accessTokenFormat: "jwt" }) },
  },
});

// The provider's own API, /me, serves people only. This is its twin for machines.
provider.use(async (context, next) => {
  if (context.path !== "/machine") return next();
  const token = await provider.ClientCredentials.find(context.get("Authorization").replace(/^Bearer /, ""));
  context.status = token ? 200 : 401;
  context.body = { client: token?.clientId, scope: token?.scope, echo: context.get("Authorization") };
});

provider.listen(port, "127.0.0.1");
