/**
 * CreateDelegationToken v1-3, RenewDelegationToken v1-2, ExpireDelegationToken v1-2 and DescribeDelegationToken v1-3
 * (KIP-48). From v3, a token can be requested for another owner, and the responses name its requester (KIP-373).
 */
import { ownerOf, principalFields } from '../../controller/delegation-tokens.ts';
import { type DelegationToken, tokenHmac, tokenSecret } from '../../metadata/delegation-tokens.ts';
import { ANONYMOUS, type Peer } from '../../network/peer.ts';
import type { Api, Init } from '../../protocol/codec/schema.ts';
import { ErrorCode, type ErrorName } from '../../protocol/errors.ts';
import {
  CreateDelegationToken,
  type CreateDelegationTokenResponse,
} from '../../protocol/messages/create-delegation-token.ts';
import { DescribeDelegationToken } from '../../protocol/messages/describe-delegation-token.ts';
import { ExpireDelegationToken } from '../../protocol/messages/expire-delegation-token.ts';
import {
  RenewDelegationToken,
  type RenewDelegationTokenResponse,
} from '../../protocol/messages/renew-delegation-token.ts';
import { joinPrincipal, splitPrincipal } from '../../security/principal.ts';
import { accessFor } from '../access.ts';
import { ANYONE, type Guarded, guarded, IN_HANDLER } from '../guards/guard.ts';
import { type Handler, handler } from '../handler.ts';

const NOT_ALLOWED = { errorCode: ErrorCode.DELEGATION_TOKEN_REQUEST_NOT_ALLOWED };

/** The client must have a SASL login or a certificate. A token does not count, or it could prolong itself. */
function mayUseTokenRequests({ login, principal }: Peer): boolean {
  return login === undefined ? principal !== ANONYMOUS : login !== 'delegation token';
}

function creationError(
  error: ErrorName,
  owner: string,
  requester: string,
): Init<CreateDelegationTokenResponse> {
  const noTimes = { issueTimestampMs: -1, expiryTimestampMs: -1, maxTimestampMs: -1 };
  return { errorCode: ErrorCode[error], ...principalFields(owner, requester), ...noTimes };
}

const createToken = handler(CreateDelegationToken, (request, context) => {
  const { node, peer, version } = context;
  // Kafka fails with a NullPointerException on an owner that has a name but no type.
  if (request.ownerPrincipalName && request.ownerPrincipalType === null)
    return creationError('UNKNOWN_SERVER_ERROR', ANONYMOUS, ANONYMOUS);
  const owner = ownerOf(request, peer.principal);
  if (!mayUseTokenRequests(peer))
    return creationError('DELEGATION_TOKEN_REQUEST_NOT_ALLOWED', owner, peer.principal);
  // A token logs in as the User with its owner's name. Another type of owner must not evade a Deny on that user.
  const others = [...new Set([owner, `User:${splitPrincipal(owner).principalName}`])].filter(
    (each) => each !== peer.principal,
  );
  const access = accessFor(context);
  if (access && !others.every((each) => access.authorize('CREATE_TOKENS', 'USER', each)))
    return creationError('DELEGATION_TOKEN_AUTHORIZATION_FAILED', owner, peer.principal);
  if (request.renewers.some(({ principalType }) => principalType !== 'User'))
    return creationError('INVALID_PRINCIPAL_TYPE', owner, peer.principal);
  return node.controller.forward(CreateDelegationToken, request, version, context);
});

/** RenewDelegationToken and ExpireDelegationToken need no ACL. The controller checks the token's owner and renewers. */
function expiryChange<Request>(
  api: Api<Request, RenewDelegationTokenResponse>,
): Handler<Request, RenewDelegationTokenResponse> {
  return handler(api, (request, context) =>
    mayUseTokenRequests(context.peer)
      ? context.node.controller.forward(api, request as Init<Request>, context.version, context)
      : { ...NOT_ALLOWED, expiryTimestampMs: -1 },
  );
}

const principalsOf = ({ owner, requester, renewers }: DelegationToken): string[] => [
  owner,
  requester,
  ...renewers,
];

/** Despite its name, `owners` also selects tokens by their requesters and renewers. Null selects all tokens. */
const describeTokens = handler(DescribeDelegationToken, ({ owners }, context) => {
  const { node, peer } = context;
  if (!mayUseTokenRequests(peer)) return NOT_ALLOWED;
  const secret = tokenSecret(node.config);
  if (secret === undefined) return { errorCode: ErrorCode.DELEGATION_TOKEN_AUTH_DISABLED };
  const access = accessFor(context);
  const wanted = owners && new Set(owners.map(joinPrincipal));
  const isVisible = (token: DelegationToken): boolean =>
    !access ||
    principalsOf(token).includes(peer.principal) ||
    access.isAllowed('DESCRIBE', 'DELEGATION_TOKEN', token.tokenId) ||
    access.isAllowed('DESCRIBE_TOKENS', 'USER', token.owner);
  const tokens = node.image.delegationTokens
    .all()
    .filter((token) => (!wanted || principalsOf(token).some((each) => wanted.has(each))) && isVisible(token))
    .map(({ owner, requester, renewers, tokenId, issueTimestamp, expirationTimestamp, maxTimestamp }) => ({
      ...principalFields(owner, requester),
      issueTimestamp,
      expiryTimestamp: expirationTimestamp,
      maxTimestamp,
      tokenId,
      hmac: tokenHmac(tokenId, secret),
      renewers: renewers.map(splitPrincipal),
    }));
  return { tokens };
});

export const delegationTokenHandlers: Guarded[] = [
  guarded(createToken, IN_HANDLER),
  guarded(expiryChange(RenewDelegationToken), ANYONE),
  guarded(expiryChange(ExpireDelegationToken), ANYONE),
  guarded(describeTokens, IN_HANDLER),
];
