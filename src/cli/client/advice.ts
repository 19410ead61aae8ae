/** Adds the fix to the client's errors, in terms of the command line's flags and commands. */
import { ClientError, type ClientErrorKind } from '../../client/errors.ts';
import { MAX_SCRAM_ITERATIONS } from '../../client/scram.ts';
import { UserError } from '../../host/errors.ts';
import { MIN_ITERATIONS } from '../../protocol/scram.ts';

const SEE_LOG = "the broker's log may say why";
const CHECK_BROKER = 'check that a broker runs there';
const GIVE_CERTIFICATE = 'give a client certificate by ssl.keystore.location in --command-config';
const CHECK_ISSUER = "check that its trust store has the issuer of the client's certificate";
const ALLOW_CLEARTEXT = 'or accept the risk with --allow-cleartext';
const ADD_ACL = 'log in as another user, or add an ACL for';

/**
 * The advice for each kind of client error. It is printed after the error's cause and a semicolon. Null means that
 * there is no advice to add.
 */
const ADVICE: Readonly<Record<ClientErrorKind, string | null>> = {
  'bootstrap-address-unreachable': 'start a broker there, or name another with -b host:port',
  'advertised-address-unreachable':
    'the cluster gave that address, so check the broker and its advertised.listeners',
  'rejected-in-tls-handshake': `${CHECK_BROKER} with TLS, or connect without TLS`,
  'rejected-without-tls': `${CHECK_BROKER}, and if it has TLS, add --tls or --ca-file`,
  'rejected-without-certificate': `${CHECK_BROKER}, and if it requires one, ${GIVE_CERTIFICATE}`,
  'rejected-with-certificate': `${CHECK_BROKER}, and if it requires a client certificate, ${CHECK_ISSUER}`,
  'rejected-without-login':
    'if it asks for a login, add --user, or a SASL security.protocol in --command-config',
  'rejected-with-login': SEE_LOG,
  'reauthentication-failed': 'check that the password or the token is still valid',

  'certificate-for-other-host':
    'use a host name that the certificate has, or leave ssl.endpoint.identification.algorithm empty in --command-config',
  'certificate-out-of-date': "renew it, or check this machine's clock",
  'certificate-issuer-unknown': "name its issuer's PEM file with --ca-file",
  'client-certificate-required': GIVE_CERTIFICATE,
  'client-certificate-refused': CHECK_ISSUER,

  'password-missing': 'add them there, or use --user',
  'cleartext-password': `add --tls or --ca-file, choose a SCRAM mechanism with --mechanism, ${ALLOW_CLEARTEXT}`,
  'cleartext-token': `add --tls or --ca-file, ${ALLOW_CLEARTEXT}`,
  'sasl-not-enabled': 'leave out the user, or name a SASL port',
  'mechanism-not-enabled': 'choose one with --mechanism or sasl.mechanism',
  'password-refused': 'check the name and the password',
  'token-refused': "check the token's issuer, audience and expiry",
  'scram-broker-unproven': 'check that this address is the broker that you mean',
  'scram-iterations-out-of-range': `store the password with ${MIN_ITERATIONS} to ${MAX_SCRAM_ITERATIONS} iterations`,
  'token-file-unreadable': 'check the path',
  'token-file-malformed': 'put only the token there',
  'token-endpoint-unreachable': 'check sasl.oauthbearer.token.endpoint.url',
  'token-endpoint-refused': "check the URL, the client's id and its secret",

  'unsupported-broker': 'name a broker of Kafka 2.8 or later, and not a controller',
  'incomplete-response': SEE_LOG,
  'error-without-message': SEE_LOG,
  'error-with-message': null,
  'cluster-not-authorized': `${ADD_ACL} the cluster`,
  'group-not-authorized': `${ADD_ACL} the group`,
  'topic-not-authorized': `${ADD_ACL} the topic`,

  'unknown-topic': 'see ottla topics, or create it with ottla topics create',
  'unknown-partition': null,
  'topic-exists': 'use it, or delete it first',
  'too-few-partitions': 'give a higher number, or delete the topic and create it again',
  'unknown-setting': 'see ottla topics describe for the settings that are set',
  'settings-not-restored': null,
  'offset-past-end': 'use a lower one, or put @ before a time in milliseconds',
  'offset-deleted': 'run the command again',
  'unreadable-batch':
    "check the broker's directory with ottla verify, or start at a later offset with --from",
  'unknown-group': 'see ottla groups',
  'group-has-members':
    'stop its consumers first. A consumer that was killed stays a member until its session times out; on Ottla, ottla groups evict removes it at once',
  'group-has-no-offsets': 'name a topic with --topic',
  'eviction-unsupported': 'wait for their sessions to time out',

  'activity-unsupported': "see that broker's own log, or name an Ottla broker with -b",
  'http-off':
    "start it without --no-http, with --http-port under Kafka's controllers, or with { http: true } in the library",
  'http-on-loopback': 'run this command there, or start the broker with --http-host',
};

/** Returns a ClientError as a UserError that also names the fix. Any other error is returned unchanged. */
export function withAdvice(error: unknown): unknown {
  if (!(error instanceof ClientError)) return error;
  const { code, kind, problem, suggestion } = error;
  const advice = ADVICE[kind];
  let { message } = error;
  if (suggestion) message = `${problem}; did you mean ${suggestion}?`;
  else if (advice) message = `${problem}; ${advice}.`;
  return new UserError(code, message, { cause: error });
}
