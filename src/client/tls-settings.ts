/** TLS as the settings of Kafka's own client ask for it. */
import { readKeyStore, readTrustStore } from '../config/security/key-stores.ts';
import type { Settings } from '../config/settings.ts';
import type { StoreSettings } from '../config/security/store-sources.ts';
import type { ClientTls } from './security.ts';

const HOST_CHECK = 'ssl.endpoint.identification.algorithm';

export function tlsIn(settings: Settings): ClientTls {
  const stores: StoreSettings = (name) => {
    const text = settings.text(name);
    return text === undefined ? undefined : { text, label: settings.label(name) };
  };
  const identity = readKeyStore(stores);
  return {
    ca: readTrustStore(stores)?.join(''),
    identity: identity && { key: identity.key, cert: identity.chain.join('') },
    // Only a setting that is there and empty turns the check off.
    checksHost: settings.get(HOST_CHECK)?.text.trim() !== '',
  };
}
