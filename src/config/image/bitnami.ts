/** Translates the variables and files with which Bitnami's image sets up SASL and TLS. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { decodeText } from '../../host/text.ts';
import { badSetting } from '../errors.ts';
import { isBrokerOnly } from '../listeners.ts';
import { JAAS_FILE_PROPERTY, javaProperty } from '../security/jaas-file.ts';
import { PASSWORD_MECHANISMS } from '../security/sasl.ts';
import { readStoreFile } from '../security/store-sources.ts';
import { Rank } from '../settings.ts';
import type { Draft } from './draft.ts';
import { BITNAMI_CONFIG_DIRECTORIES } from './images.ts';
import { clientListeners } from './listeners.ts';

const MECHANISMS_SETTING = 'sasl.enabled.mechanisms';
const JAAS_FILE = 'kafka_jaas.conf';

/** Returns the path of a file in one of Bitnami's configuration directories. Outside the image, there is none. */
function findFile(draft: Draft, name: string): string | undefined {
  if (draft.root === undefined) return undefined;
  return BITNAMI_CONFIG_DIRECTORIES.map((directory) => draft.path(join(directory, name))).find(existsSync);
}

/** Unlike Bitnami's image, this gives no user the default password "bitnami", which anyone could look up. */
function readClientUsers(draft: Draft): void {
  // Older releases of the image also have variables in the singular. In a shell, those may belong to an application.
  const takeList = (kind: 'USER' | 'PASSWORD'): string[] =>
    [
      ...(draft.root === undefined ? [] : [`KAFKA_BROKER_${kind}`, `KAFKA_CLIENT_${kind}`]),
      `KAFKA_CLIENT_${kind}S`,
    ]
      .flatMap((variable) => draft.takeSecret(variable)?.split(/[,;\s]+/) ?? [])
      .filter(Boolean);
  const [named, passwords] = [takeList('USER'), takeList('PASSWORD')];
  const names = named.length === 0 && passwords.length === 1 ? ['user'] : named;
  if (names.length !== passwords.length) {
    throw badSetting(
      `KAFKA_CLIENT_USERS lists ${names.length} and KAFKA_CLIENT_PASSWORDS lists ${passwords.length}; give each user one password, which holds no comma, semicolon or space.`,
    );
  }
  draft.input.imageUsers.push(...names.map((name, index) => ({ name, password: passwords[index]! })));
}

/** Reads the login with which this broker reaches other nodes. Other brokers use the inter-broker login here too. */
function readNodeLogin(draft: Draft, role: 'INTER_BROKER' | 'CONTROLLER'): void {
  const password = draft.takeSecret(`KAFKA_${role}_PASSWORD`);
  if (password === undefined) return;
  const isController = role === 'CONTROLLER';
  const name = draft.takeSecret(`KAFKA_${role}_USER`) ?? (isController ? 'controller_user' : 'user');
  const settings = draft.settings();
  const listener = (
    isController
      ? (settings.list('controller.listener.names')[0] ?? 'CONTROLLER')
      : (settings.text('inter.broker.listener.name') ??
        settings.text('security.inter.broker.protocol') ??
        'INTERNAL')
  ).toUpperCase();
  const mechanism = settings.text(`sasl.mechanism.${isController ? 'controller' : 'inter.broker'}.protocol`);
  const isScram = mechanism?.startsWith('SCRAM') === true;
  // Kafka keeps SCRAM credentials in the metadata, so they work on every listener.
  if (!isController)
    draft.input.imageUsers.unshift(
      { name, password, listener },
      ...(isScram ? [{ name, password, mechanism }] : []),
    );
  if (!isBrokerOnly(settings) || !(isScram || mechanism === 'PLAIN')) return;
  const module = isScram ? 'scram.ScramLoginModule' : 'plain.PlainLoginModule';
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`;
  draft.set(
    `listener.name.${listener}.${mechanism}.sasl.jaas.config`.toLowerCase(),
    `org.apache.kafka.common.security.${module} required username=${quoted(name)} password=${quoted(password)};`,
    Rank.IMAGE_DEFAULT,
    `KAFKA_${role}_PASSWORD`,
  );
}

/** Uses a mounted `kafka_jaas.conf`, and returns whether there is one. */
function useJaasFile(draft: Draft): boolean {
  const { environment } = draft.input;
  const mounted = findFile(draft, JAAS_FILE);
  const named = javaProperty(environment, JAAS_FILE_PROPERTY);
  const options = draft.read('KAFKA_OPTS') ?? '';
  const isBitnamis = BITNAMI_CONFIG_DIRECTORIES.some((directory) => named === `${directory}/${JAAS_FILE}`);
  if (named !== undefined && !(isBitnamis && draft.root !== undefined)) return false;
  // Older releases of the image generate this file from the variables, so KAFKA_OPTS may name it although it is absent.
  const others = options.split(/\s+/).filter((word) => !word.startsWith(`-D${JAAS_FILE_PROPERTY}=`));
  environment.KAFKA_OPTS = [...others, mounted ? `-D${JAAS_FILE_PROPERTY}=${mounted}` : ''].join(' ');
  if (mounted) draft.notes.push(`Reading logins from ${mounted}.`);
  return mounted !== undefined;
}

export function readBitnamiSasl(draft: Draft, isWrittenForBitnami: boolean): void {
  const listeners = clientListeners(draft.settings()).filter(({ hasSasl }) => hasSasl);
  readNodeLogin(draft, 'INTER_BROKER');
  readNodeLogin(draft, 'CONTROLLER');
  if (listeners.length === 0 && !draft.input.users) {
    if (draft.takeSecret('KAFKA_CLIENT_USERS') === undefined) return;
    draft.warn(
      'KAFKA_CLIENT_USERS is set, but no listener asks for a login, so anyone can connect; give a listener SASL_PLAINTEXT or SASL_SSL.',
    );
    return;
  }
  readClientUsers(draft);
  if (useJaasFile(draft) || draft.input.imageUsers.length > 0) {
    draft.set(MECHANISMS_SETTING, PASSWORD_MECHANISMS.join(','), Rank.IMAGE_DEFAULT, MECHANISMS_SETTING);
  } else if (
    isWrittenForBitnami &&
    !draft.input.users &&
    listeners.some((each) => !each.text(MECHANISMS_SETTING))
  ) {
    throw badSetting(
      "A listener asks for a login, but there are no users, and Ottla does not have Bitnami's default password; set KAFKA_CLIENT_USERS and KAFKA_CLIENT_PASSWORDS.",
    );
  }
}

/** Uses the stores in Bitnami's `certs` directory, and returns whether there is a key store. */
function useCertificates(draft: Draft): boolean {
  const type = (draft.takeSecret('KAFKA_TLS_TYPE') ?? draft.take('KAFKA_CFG_TLS_TYPE'))?.toUpperCase();
  const settings = draft.settings();
  const store = (kind: string): string | undefined =>
    (type === 'PEM' ? ['pem', 'jks'] : ['jks', 'pem'])
      .map((extension) => findFile(draft, `certs/kafka.${kind}.${extension}`))
      .find((path) => path !== undefined);

  const namedTrustStore = draft.takeSecret('KAFKA_TLS_TRUSTSTORE_FILE');
  const trustStore = namedTrustStore ?? store('truststore');
  if (trustStore !== undefined && !settings.get('ssl.truststore.certificates')) {
    const label = namedTrustStore ? 'KAFKA_TLS_TRUSTSTORE_FILE' : "Bitnami's trust store";
    draft.set(
      'ssl.truststore.location',
      trustStore,
      namedTrustStore ? Rank.ALIAS : Rank.IMAGE_DEFAULT,
      label,
    );
  }
  const keyStore = store('keystore');
  if (keyStore === undefined) return false;
  if (settings.get('ssl.keystore.location') || settings.get('ssl.keystore.key')) return true;
  draft.notes.push(`Reading the broker's certificate from ${keyStore}.`);
  const key = keyStore.endsWith('.pem') ? findFile(draft, 'certs/kafka.keystore.key') : undefined;
  if (key === undefined) {
    draft.set('ssl.keystore.location', keyStore, Rank.IMAGE_DEFAULT, "Bitnami's key store");
    return true;
  }
  for (const [name, path] of [
    ['ssl.keystore.key', key],
    ['ssl.keystore.certificate.chain', keyStore],
  ] as const)
    draft.set(name, decodeText(readStoreFile({ text: path, label: name })), Rank.IMAGE_DEFAULT, path);
  return true;
}

export function readBitnamiTls(draft: Draft): void {
  const listeners = clientListeners(draft.settings()).filter(({ hasTls }) => hasTls);
  if (listeners.length === 0 && !draft.input.tls) return;
  // Bitnami's image requires client certificates unless it is told otherwise. Kafka ignores that for SASL_SSL.
  if (useCertificates(draft) && listeners.some(({ hasSasl }) => !hasSasl))
    draft.set(
      'ssl.client.auth',
      'required',
      Rank.IMAGE_DEFAULT,
      "Bitnami's default for KAFKA_TLS_CLIENT_AUTH",
    );

  const password = draft.takeSecret('KAFKA_CERTIFICATE_PASSWORD');
  for (const name of password ? ['ssl.key.password', 'ssl.keystore.password', 'ssl.truststore.password'] : [])
    draft.set(name, password!, Rank.ALIAS, 'KAFKA_CERTIFICATE_PASSWORD');

  const clientAuthVariables = [
    ['KAFKA_CFG_TLS_CLIENT_AUTH', ''],
    ['KAFKA_TLS_CLIENT_AUTH', ''],
    ...listeners.map(
      ({ name }) => [`KAFKA_TLS_${name}_CLIENT_AUTH`, `listener.name.${name.toLowerCase()}.`] as const,
    ),
  ] as const;
  for (const [variable, prefix] of clientAuthVariables) {
    const mode = draft.takeSecret(variable);
    if (mode !== undefined) draft.set(`${prefix}ssl.client.auth`, mode, Rank.BITNAMI_VARIABLE, variable);
  }
}
