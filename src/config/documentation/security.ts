/** What each broker setting for TLS, SASL, ACLs and quotas does. */
export const SECURITY_LINES: Readonly<Record<string, string>> = {
  'allow.everyone.if.no.acl.found': 'Whether a resource without any ACL is open to every user.',
  'authorizer.class.name': "Turns ACLs on if it names Kafka's StandardAuthorizer.",
  'connection.failed.authentication.delay.ms':
    'How long the answer to a failed login is held back, to slow down guessing.',
  'connections.max.reauth.ms': 'A SASL client must log in again after this long. 0 means never.',
  'controller.quota.window.num':
    'The number of windows whose controller_mutation_rate a client may spend at once.',
  'controller.quota.window.size.seconds': 'The length of one window of controller_mutation_rate.',
  'delegation.token.expiry.check.interval.ms': 'How often expired delegation tokens are removed.',
  'delegation.token.expiry.time.ms': 'How long a delegation token lasts after its creation or a renewal.',
  'delegation.token.max.lifetime.ms': 'The age past which no renewal keeps a delegation token alive.',
  'delegation.token.secret.key': 'Turns delegation tokens on, and signs them. Every node needs the same key.',
  'quota.window.num': "The number of windows over which a client's rates are measured.",
  'quota.window.size.seconds': "The length of one window over which a client's rates are measured.",
  'sasl.enabled.mechanisms': 'The mechanisms by which clients may log in.',
  'sasl.jaas.config': "The JAAS entry of a listener's mechanism, which can list users and their passwords.",
  'sasl.mechanism.controller.protocol': "The mechanism by which this broker logs in to Kafka's controllers.",
  'sasl.mechanism.inter.broker.protocol': 'The mechanism by which this broker logs in to other brokers.',
  'sasl.oauthbearer.allow.unverified.audience':
    'Whether signed tokens are accepted although no expected audience is set.',
  'sasl.oauthbearer.allow.unverified.issuer':
    'Whether signed tokens are accepted although no expected issuer is set.',
  'sasl.oauthbearer.clock.skew.seconds': 'How far the times in a token may be off before it is refused.',
  'sasl.oauthbearer.expected.audience': 'A token must name one of these audiences.',
  'sasl.oauthbearer.expected.issuer': 'A token must name this issuer.',
  'sasl.oauthbearer.jwks.endpoint.refresh.ms': 'How often the keys that verify tokens are read again.',
  'sasl.oauthbearer.jwks.endpoint.url': 'Where the keys that verify tokens are read from.',
  'sasl.oauthbearer.scope.claim.name': "The claim that holds a token's scopes.",
  'sasl.oauthbearer.sub.claim.name': "The claim that holds the name of a token's user.",
  'sasl.server.callback.handler.class':
    "Names one of Kafka's own handlers. For OAUTHBEARER, it chooses between signed and unsigned tokens.",
  'sasl.server.max.receive.size': 'The largest request that a client may send before it has logged in.',
  'ssl.cipher.suites': "The cipher suites that a TLS listener offers. If it is empty, Node's defaults apply.",
  'ssl.client.auth':
    'Whether a TLS listener requires a client certificate, only asks for one, or does neither.',
  'ssl.enabled.protocols': 'The versions of TLS that a listener offers.',
  'ssl.endpoint.identification.algorithm':
    "With https, this broker checks the host names in other nodes' certificates. An empty value turns that off.",
  'ssl.key.password': 'The password of the private key, if it is not that of the key store.',
  'ssl.keystore.certificate.chain': "The broker's certificate and its chain, as PEM text.",
  'ssl.keystore.key': "The broker's private key, as PEM text.",
  'ssl.keystore.location': "The file that holds the broker's private key and certificate.",
  'ssl.keystore.password': 'The password of the key store.',
  'ssl.keystore.type': 'The format of the key store: JKS, PKCS12 or PEM.',
  'ssl.principal.mapping.rules': 'The rules that turn the subject of a client certificate into a user name.',
  'ssl.truststore.certificates': 'The certificates of the trusted authorities, as PEM text.',
  'ssl.truststore.location': 'The file that holds the certificates of the trusted authorities.',
  'ssl.truststore.password': 'The password of the trust store.',
  'ssl.truststore.type': 'The format of the trust store: JKS, PKCS12 or PEM.',
  'super.users': 'The principals that no ACL restricts, separated by semicolons.',
};
