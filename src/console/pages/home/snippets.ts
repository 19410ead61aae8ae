/** Code that connects to one of the broker's listeners. Secrets come from the environment, so most of it runs as it is. */
import type { Listener } from '../../api/types.ts';

export interface Target {
  readonly listener: Listener;
  /** That listener's address on each node. */
  readonly addresses: string[];
  /** One of the listener's SASL mechanisms, or undefined if it asks for no login. */
  readonly mechanism: string | undefined;
}

type Line = string | false;
type Setting = readonly [name: string, value: string];

const TOPIC = 'hello';
const OAUTH = 'OAUTHBEARER';

const present = (lines: Line[]): string[] => lines.filter((line) => line !== false);
const hasTls = ({ listener }: Target): boolean => listener.protocol.endsWith('SSL');

/** A value that begins with `$` names an environment variable. */
function librdkafkaSettings(target: Target): Setting[] {
  const { listener, addresses, mechanism } = target;
  const settings: Setting[] = [['bootstrap.servers', addresses.join(',')]];
  if (listener.protocol !== 'PLAINTEXT') settings.push(['security.protocol', listener.protocol]);
  if (listener.hasGeneratedCertificate) settings.push(['ssl.ca.location', 'ca.pem']);
  if (listener.requiresClientCertificate)
    settings.push(['ssl.certificate.location', 'client.pem'], ['ssl.key.location', 'client.pem']);
  if (mechanism) settings.push(['sasl.mechanism', mechanism]);
  if (mechanism === OAUTH)
    settings.push(
      ['sasl.oauthbearer.method', 'oidc'],
      ['sasl.oauthbearer.token.endpoint.url', '$KAFKA_TOKEN_URL'],
      ['sasl.oauthbearer.client.id', '$KAFKA_CLIENT_ID'],
      ['sasl.oauthbearer.client.secret', '$KAFKA_CLIENT_SECRET'],
    );
  else if (mechanism) settings.push(['sasl.username', '$KAFKA_USER'], ['sasl.password', '$KAFKA_PASSWORD']);
  return settings;
}

/** `readVariable` returns the language's expression for an environment variable. */
const settingLines = (target: Target, indent: string, readVariable: (name: string) => string): string =>
  librdkafkaSettings(target)
    .map(
      ([name, value]) =>
        `${indent}'${name}': ${value.startsWith('$') ? readVariable(value.slice(1)) : `'${value}'`},`,
    )
    .join('\n');

function kafkajs(target: Target): string {
  const { listener, addresses, mechanism } = target;
  const ssl = present([
    listener.hasGeneratedCertificate && "ca: readFileSync('ca.pem')",
    listener.requiresClientCertificate && "cert: readFileSync('client.pem'), key: readFileSync('client.pem')",
  ]);
  const login =
    mechanism === OAUTH
      ? 'oauthBearerProvider: async () => ({ value: process.env.KAFKA_TOKEN })'
      : 'username: process.env.KAFKA_USER, password: process.env.KAFKA_PASSWORD';
  return present([
    '// Save as hello.mjs, and run: npm install kafkajs && node hello.mjs',
    ssl.length > 0 && "import { readFileSync } from 'node:fs';",
    "import { Kafka, Partitioners } from 'kafkajs';\n",
    'const kafka = new Kafka({',
    "  clientId: 'hello-app',",
    `  brokers: [${addresses.map((address) => `'${address}'`).join(', ')}],`,
    hasTls(target) && `  ssl: ${ssl.length > 0 ? `{ ${ssl.join(', ')} }` : 'true'},`,
    mechanism !== undefined && `  sasl: { mechanism: '${mechanism.toLowerCase()}', ${login} },`,
    `});

const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
await producer.connect();
await producer.send({ topic: '${TOPIC}', messages: [{ value: 'Hello, Ottla' }] });

const consumer = kafka.consumer({ groupId: 'hello-group' });
await consumer.connect();
await consumer.subscribe({ topics: ['${TOPIC}'], fromBeginning: true });
await consumer.run({ eachMessage: async ({ message }) => console.log(String(message.value)) });`,
  ]).join('\n');
}

const confluentJs = (
  target: Target,
): string => `// Save as hello.mjs, and run: npm install @confluentinc/kafka-javascript && node hello.mjs
import confluent from '@confluentinc/kafka-javascript';

const producer = new confluent.KafkaJS.Kafka().producer({
  'client.id': 'hello-app',
${settingLines(target, '  ', (name) => `process.env.${name}`)}
});
await producer.connect();
await producer.send({ topic: '${TOPIC}', messages: [{ value: 'Hello, Ottla' }] });
await producer.disconnect();`;

const python = (
  target: Target,
): string => `# Save as hello.py, and run: pip install confluent-kafka && python hello.py
${target.mechanism ? 'import os\n' : ''}from confluent_kafka import Producer

# Every client that is built on librdkafka takes these settings, in Go, .NET and Rust too.
producer = Producer({
    'client.id': 'hello-app',
${settingLines(target, '    ', (name) => `os.environ['${name}']`)}
})
producer.produce('${TOPIC}', 'Hello, Ottla')
producer.flush()`;

function javaProperties({ listener, addresses, mechanism }: Target): string {
  const module = (name: string): string =>
    `sasl.jaas.config=org.apache.kafka.common.security.${name}LoginModule required`;
  const login =
    mechanism === OAUTH
      ? `${module('oauthbearer.OAuthBearer')} clientId="CLIENT_ID" clientSecret="CLIENT_SECRET";
sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler
sasl.oauthbearer.token.endpoint.url=TOKEN_URL`
      : `${module(mechanism === 'PLAIN' ? 'plain.Plain' : 'scram.Scram')} username="USER" password="PASSWORD";`;
  return present([
    mechanism ? '# Save as client.properties, and fill in your login.' : '# Save as client.properties.',
    `bootstrap.servers=${addresses.join(',')}`,
    listener.protocol !== 'PLAINTEXT' && `security.protocol=${listener.protocol}`,
    listener.hasGeneratedCertificate && 'ssl.truststore.type=PEM\nssl.truststore.location=ca.pem',
    listener.requiresClientCertificate && 'ssl.keystore.type=PEM\nssl.keystore.location=client.pem',
    mechanism !== undefined && `sasl.mechanism=${mechanism}\n${login}`,
  ]).join('\n');
}

/** The brackets of an IPv6 address mean something to a shell. */
const shellWord = (text: string): string => (/[$[]/.test(text) ? `"${text}"` : text);

function kcat(target: Target): string {
  const [servers, ...others] = librdkafkaSettings(target);
  const flags = others.map(([name, value]) => ` \\\n  -X ${name}=${shellWord(value)}`).join('');
  const start = `kcat -b ${shellWord(servers![1])} -t ${TOPIC}`;
  return `echo 'Hello, Ottla' | ${start} -P${flags}\n${start} -C -e${flags}`;
}

function ottla(target: Target): string {
  const { listener, addresses, mechanism } = target;
  const needsFile = mechanism === OAUTH || listener.requiresClientCertificate;
  const flags = needsFile
    ? '--command-config client.properties'
    : present([
        `-b ${shellWord(addresses.join(','))}`,
        hasTls(target) && (listener.hasGeneratedCertificate ? '--ca-file ca.pem' : '--tls'),
        mechanism !== undefined && `--mechanism ${mechanism} --user "$KAFKA_USER:$KAFKA_PASSWORD"`,
      ]).join(' ');
  return present([
    needsFile && '# client.properties is the file that is shown for Java.',
    `echo 'Hello, Ottla' | npx ottla produce ${TOPIC} ${flags}`,
    `npx ottla consume ${TOPIC} ${flags}`,
  ]).join('\n');
}

export const SNIPPETS: readonly { id: string; label: string; write: (target: Target) => string }[] = [
  { id: '', label: 'kafkajs', write: kafkajs },
  { id: 'confluent', label: 'Confluent JS', write: confluentJs },
  { id: 'python', label: 'Python', write: python },
  { id: 'java', label: 'Java', write: javaProperties },
  { id: 'kcat', label: 'kcat', write: kcat },
  { id: 'ottla', label: 'ottla', write: ottla },
];
