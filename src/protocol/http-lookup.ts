/**
 * A FindCoordinator request of v1 to v3 with this key type and this key asks Ottla where its HTTP API listens. The
 * response has the bound address and the port, or a port of -1 if the API is off. It never has the API's token. Kafka has
 * no such key type, so it answers INVALID_REQUEST.
 */
export const HTTP_LOOKUP = { keyType: 111, key: '__ottla_http_api' } as const;
