/**
 * Decides who may use the schema registry. It lets in nobody whom the broker would refuse, and grants nothing that the
 * same user could not do by reading and writing `_schemas` as a Kafka client.
 *
 * - A secured broker wants HTTP Basic from a user whom one of its listeners would accept by password alone.
 * - Under an authorizer, that user needs Read on the topic `_schemas`, and also Write for a request that stores a record.
 * - The HTTP API's token grants everything, as it does in the API. It is the only way in if the broker knows its
 *   clients only by certificates or OAuth tokens, or has an authorizer but no logins.
 */
import type { IncomingMessage } from 'node:http';
import { realClock } from '../../host/clock.ts';
import type { Logger } from '../../host/logger.ts';
import { plainAddress } from '../../host/net.ts';
import { quote } from '../../host/wording.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import { SCHEMAS_TOPIC } from '../../protocol/topic-name.ts';
import { RegistryError } from '../../registry/errors.ts';
import { type Authorizer, createAuthorizer } from '../../security/authorizer.ts';
import { BASIC_CHALLENGE, BasicLogins, isSecured, parseBasic } from '../../security/http-basic.ts';
import type { ServiceUnderTest } from '../../testing/service-under-test.ts';
import { type AccessRules, bearerToken } from '../access.ts';
import { HttpError } from '../errors.ts';

/** Throws if the client may not store a record. */
export type WriteCheck = () => void;

const ALLOW: WriteCheck = () => {};

export class RegistryAccess {
  readonly #underTest: ServiceUnderTest;
  readonly #rules: AccessRules;
  readonly #logger: Logger;
  readonly #logins: BasicLogins;
  /** An authorizer limits its own log lines, so one is kept for each start of the brokers. */
  readonly #authorizers = new WeakMap<MetadataImage, Authorizer | undefined>();

  constructor(underTest: ServiceUnderTest, rules: AccessRules, logger: Logger) {
    this.#underTest = underTest;
    this.#rules = rules;
    this.#logger = logger;
    this.#logins = new BasicLogins(underTest.config, realClock, logger);
  }

  /** Throws unless the client may read the registry. */
  async admit(request: IncomingMessage): Promise<WriteCheck> {
    const { config } = this.#underTest;
    if (!isSecured(config) && !this.#rules.hasToken) return ALLOW;
    const { authorization } = request.headers;
    // Some registry clients can send only HTTP Basic, so the token may also be the password of any user name.
    const token = bearerToken(request) ?? parseBasic(authorization ?? '')?.password;
    if (token !== undefined && this.#rules.isToken(token)) return ALLOW;

    const image = this.#underTest.view?.image ?? (await this.#underTest.use((_, view) => view.image));
    const remoteAddress = plainAddress(request.socket.remoteAddress);
    const principal = await this.#logins.authenticate(authorization, image.credentials, remoteAddress);
    if (principal === undefined) throw this.#unauthorizedError(authorization !== undefined);
    if (!this.#authorizers.has(image))
      this.#authorizers.set(image, createAuthorizer(config, image, this.#logger, realClock));
    const access = this.#authorizers.get(image)?.accessForClient({ principal, remoteAddress });
    const authorize = (operation: 'READ' | 'WRITE'): void => {
      if (!access || access.authorize(operation, 'TOPIC', SCHEMAS_TOPIC)) return;
      const message = `${quote(principal)} may not ${operation.toLowerCase()} schemas; add an ACL that allows it ${operation} on the topic ${SCHEMAS_TOPIC}.`;
      throw new RegistryError('FORBIDDEN', message);
    };
    authorize('READ');
    return () => authorize('WRITE');
  }

  #unauthorizedError(hasTried: boolean): HttpError {
    const problem = hasTried ? 'The login is wrong' : 'The registry requires a login';
    const fix = this.#logins.hasPasswords
      ? "send the name and the password of one of the broker's users, by HTTP Basic"
      : this.#rules.hasToken
        ? "the broker has no passwords, so send its HTTP API's token as the password of HTTP Basic"
        : 'the broker has no passwords, so give it a listener with PLAIN or SCRAM, or serve the HTTP API and send its token as the password of HTTP Basic';
    return new HttpError(401, 'OTTLA_UNAUTHORIZED', `${problem}; ${fix}.`, {
      'www-authenticate': BASIC_CHALLENGE,
    });
  }
}
