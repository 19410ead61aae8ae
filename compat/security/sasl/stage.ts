/** One set of settings, for Kafka and Ottla alike. */
import { pbkdf2Sync } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { AlterUserScramCredentials } from '../../../src/protocol/messages/alter-user-scram-credentials.ts';
import { freePorts, LOOPBACK } from '../../harness/broker.ts';
import { until } from '../../harness/wait.ts';
import { withWire } from '../../harness/wire.ts';
import { AUDIENCE, ISSUER, SigningKey } from './issuer.ts';
import { Visitor } from './visitor.ts';

const PACKAGE = 'org.apache.kafka.common.security';
const PLAIN = `${PACKAGE}.plain.PlainLoginModule required user_alice="alice-secret" user_bob="b o;b";`;
const SCRAM = `${PACKAGE}.scram.ScramLoginModule required;`;
const OAUTH = `${PACKAGE}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker"`;
const NAMES = ['PLAINTEXT', 'LASTING', 'TIMED'] as const;

export const HOUR_MS = 3_600_000;
export const SCRAM_SESSION_MS = 200;
export const MAX_LOGIN_BYTES = 4096;
export const TOKEN_SECRET = 'the key of all tokens';

/**
 * The SASL test bed. Sessions expire on the listener TIMED, which also accepts unsigned tokens. The listener LASTING
 * verifies tokens with a JWKS.
 */
export class Stage {
  readonly key = new SigningKey('one');
  readonly rsaKey = new SigningKey('two', 'RS256');
  readonly jwksUrl: string;
  readonly #directory = mkdtempSync(join(tmpdir(), 'ottla-sasl-'));
  readonly #ports: number[];
  readonly #visitors: Visitor[] = [];

  private constructor(ports: number[]) {
    this.#ports = ports;
    const path = join(this.#directory, 'jwks.json');
    writeFileSync(path, JSON.stringify({ keys: [this.key.jwk, this.rsaKey.jwk] }));
    this.jwksUrl = pathToFileURL(path).href;
  }

  static async create(): Promise<Stage> {
    return new Stage(await freePorts(NAMES.length + 1));
  }

  get plainPort(): number {
    return this.#ports[0]!;
  }

  get settings(): Record<string, string> {
    const listeners = NAMES.map((name, index) => `${name}://${LOOPBACK}:${this.#ports[index]}`).join(',');
    const controller = `${LOOPBACK}:${this.#ports.at(-1)}`;
    return {
      'process.roles': 'broker,controller',
      listeners: `${listeners},CONTROLLER://${controller}`,
      'advertised.listeners': listeners,
      'controller.listener.names': 'CONTROLLER',
      'controller.quorum.voters': `1@${controller}`,
      'listener.security.protocol.map':
        'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,LASTING:SASL_PLAINTEXT,TIMED:SASL_PLAINTEXT',
      'connection.failed.authentication.delay.ms': '0',
      'delegation.token.secret.key': TOKEN_SECRET,
      'sasl.server.max.receive.size': `${MAX_LOGIN_BYTES}`,
      'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER',
      'listener.name.lasting.plain.sasl.jaas.config': PLAIN,
      'listener.name.lasting.scram-sha-256.sasl.jaas.config': SCRAM,
      'listener.name.lasting.scram-sha-512.sasl.jaas.config': SCRAM,
      'listener.name.lasting.oauthbearer.sasl.jaas.config': `${OAUTH};`,
      'listener.name.lasting.oauthbearer.sasl.server.callback.handler.class': `${PACKAGE}.oauthbearer.OAuthBearerValidatorCallbackHandler`,
      'listener.name.lasting.sasl.oauthbearer.jwks.endpoint.url': this.jwksUrl,
      'sasl.oauthbearer.expected.issuer': ISSUER,
      'sasl.oauthbearer.expected.audience': `${AUDIENCE},second`,
      'listener.name.timed.sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,OAUTHBEARER',
      'listener.name.timed.connections.max.reauth.ms': `${HOUR_MS}`,
      'listener.name.timed.plain.sasl.jaas.config': PLAIN,
      'listener.name.timed.scram-sha-256.sasl.jaas.config': SCRAM,
      'listener.name.timed.scram-sha-256.connections.max.reauth.ms': `${SCRAM_SESSION_MS}`,
      'listener.name.timed.oauthbearer.sasl.jaas.config': `${OAUTH} unsecuredValidatorRequiredScope="kafka";`,
    };
  }

  visit(listener: (typeof NAMES)[number] = 'LASTING'): Visitor {
    const visitor = new Visitor({ host: LOOPBACK, port: this.#ports[NAMES.indexOf(listener)]! });
    this.#visitors.push(visitor);
    return visitor;
  }

  /** Adds the SCRAM users, who all have the password `carol-secret`. */
  async addScramUsers(): Promise<void> {
    const salt = Buffer.from('salt');
    for (const [name, bits] of [
      ['a,b=c', 256],
      ['carol', 512],
      ['carol', 256],
    ] as const) {
      const saltedPassword = pbkdf2Sync('carol-secret', salt, 4096, bits / 8, `sha${bits}`);
      const upsertions = [{ name, mechanism: bits / 256, iterations: 4096, salt, saltedPassword }];
      await withWire({ host: LOOPBACK, port: this.plainPort }, (wire) =>
        wire.call(AlterUserScramCredentials, 0, { upsertions }),
      );
    }
    await until(
      'the last SCRAM user',
      () => this.visit().scram(),
      (told) => told === 'ok',
    );
  }

  close(): void {
    for (const { wire } of this.#visitors) wire.close();
    rmSync(this.#directory, { recursive: true, force: true });
  }
}
