/** Builds the client's TLS options from the `ssl.*` settings of Kafka's Java client. */
import { readKeyStore, readTrustStore } from '../config/security/key-stores.ts';
import type { Settings } from '../config/settings.ts';
import type { StoreSettings } from '../config/security/store-sources.ts';
import type { ClientTls } from './security.ts';

const HOST_CHECK = 'ssl.endpoint.identification.algorithm';

export function tlsFromSettings(settings: Settings): ClientTls {
  const stores: StoreSettings = (name) => {
    const text = settings.text(name);
    return text === undefined ? undefined : { text, label: settings.label(name) };
  };
  const [identity] = readKeyStore(stores);
  return {
    ca: readTrustStore(stores)?.join(''),
    identity: identity && { key: identity.key, cert: identity.chain.join('') },
    // As in Kafka, the host name check is off only if the setting is present and empty.
    checksHost: settings.get(HOST_CHECK)?.text.trim() !== '',
  };
}
