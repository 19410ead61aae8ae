/**
 * A FindCoordinator request of v1 to v3 with this key type and this key asks Ottla where its HTTP API listens. The
 * response has the bound address and the port, or a port of -1 if the API is off. It never has the API's token. Kafka has
 * no such key type, so it answers INVALID_REQUEST.
 */
export const HTTP_LOOKUP = { keyType: 111, key: '__ottla_http_api' } as const;

/**
 * This asks in the same way for the schema registry, on its own port if it has one. The response's error message holds a
 * random word and then the registry's path. The registry has that word in the header `INSTANCE_HEADER` of each answer, by
 * which a command tells it from another registry on the same port of its own machine.
 */
export const REGISTRY_LOOKUP = { keyType: 111, key: '__ottla_registry' } as const;

export const INSTANCE_HEADER = 'ottla-instance';
