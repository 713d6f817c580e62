const AMQP_CODEC = "^src/protocols/amqp10/codec/";

/** Forbids `from` to import anything in src/ but what `allowed` matches. */
function onlyImports(name, from, allowed) {
  return { name, severity: "error", from: { path: from }, to: { path: "^src/", pathNot: allowed } };
}

function forbid(name, from, to) {
  return { name, severity: "error", from, to };
}

module.exports = {
  forbidden: [
    // Types may refer to each other, as they are gone at run time.
    forbid("no-cycles", {}, { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } }),
    forbid("no-missing-modules", {}, { couldNotResolve: true }),
    // ssh2 is an optional peer, of which only the types are installed here.
    forbid("no-development-dependencies", {}, { dependencyTypes: ["npm-dev", "npm-no-pkg"], pathNot: "@types/ssh2/" }),

    onlyImports("message-imports-nothing", "^src/message/", ["^src/message/"]),
    onlyImports("selector-imports-only-message", "^src/selector/", ["^src/(message|selector)/"]),
    onlyImports("core-imports-only-message-and-selector", "^src/core/", ["^src/(message|selector|core)/"]),
    onlyImports("client-imports-only-message-and-codec", "^src/client/", ["^src/(message|client)/", AMQP_CODEC]),
    onlyImports("codec-imports-only-message", AMQP_CODEC, ["^src/message/", AMQP_CODEC]),
    onlyImports("protocols-use-only-the-core-api", "^src/protocols/([^/]+)/", [
      "^src/message/",
      "^src/core/api/",
      "^src/system/describe-error\\.ts$",
      "^src/transport/(protocol|utf8-check|frame-wire|dialler)\\.ts$",
      "^src/protocols/$1/",
    ]),
    onlyImports("bridges-use-only-the-core-api", "^src/bridges/", [
      "^src/(message|config|bridges)/",
      "^src/core/api/",
      "^src/system/(describe-error|pem-files)\\.ts$",
      "^src/transport/dialler\\.ts$",
    ]),
    forbid(
      "only-the-broker-knows-the-protocols",
      { path: "^src/", pathNot: ["^src/(protocols|client)/", "^src/(broker|network/dial)\\.ts$"] },
      { path: "^src/protocols/" },
    ),
    forbid(
      "no-part-imports-the-broker",
      { path: "^src/[^/]+/", pathNot: "^src/(cli|testing)/" },
      { path: "^src/(broker|index)\\.ts$" },
    ),

    // These run in a browser, or must know nothing of sockets, files and the wall clock.
    forbid(
      "portable-code-uses-no-node",
      { path: ["^src/(message|selector|core)/", AMQP_CODEC] },
      { dependencyTypes: ["core"] },
    ),
    forbid(
      "client-uses-no-node",
      { path: "^src/client/" },
      { dependencyTypes: ["core"], pathNot: "^(node:)?(net|tls|dns|dns/promises)$" },
    ),
    forbid(
      "client-loads-sockets-on-demand",
      { path: "^src/client/" },
      { dependencyTypes: ["core"], dynamic: false, dependencyTypesNot: ["type-only"] },
    ),
  ],
  options: {
    tsPreCompilationDeps: true,
    exclude: "^src/.*\\.test\\.ts$",
    doNotFollow: "node_modules",
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
