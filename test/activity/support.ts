import { encodeRequest } from '../../src/protocol/frames.ts';
import { rawClient } from '../support/broker.ts';
import { kitOn } from '../testing/support.ts';

/** Connects a raw client. Its `as` method sends a request with another client id than `test`. */
export async function dialAddress(address, tls?) {
  const [host, port] = address.split(':');
  const client = await rawClient({ host, port: Number(port), tls });
  const send = (clientId, api, version, request) =>
    client.socket.write(encodeRequest(api, { version, correlationId: 7, clientId }, request));
  const as = (clientId, api, version, request) => (
    send(clientId, api, version, request),
    client.reply(api, version)
  );
  return { ...client, send, as };
}

/** Starts a broker with the topic `orders`, and connects a raw client to it. */
export async function recorded(options = {}) {
  const kit = await kitOn({ topics: { orders: 1 }, ...options });
  const dial = () => dialAddress(kit.broker.brokers[0]);
  return { ...kit, dial, client: await dial(), errors: () => kit.broker.activity({ errorsOnly: true }) };
}
