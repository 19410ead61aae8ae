/**
 * Creates, renews and expires delegation tokens (KIP-48, KIP-373), like Kafka's DelegationTokenControlManager. The
 * broker that forwards a request has already checked how the client logged in, and its ACLs.
 */
import { type DelegationToken, isExpired, tokenHmac, tokenSecret } from '../metadata/delegation-tokens.ts';
import { metadataRecord, MetadataVersion } from '../metadata/records.ts';
import type { RequestHandler } from '../network/dispatch.ts';
import { isInProcess, type Peer } from '../network/peer.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { asKafkaError, KafkaError } from '../protocol/errors.ts';
import {
  CreateDelegationToken,
  type CreateDelegationTokenRequest,
  type CreateDelegationTokenResponse,
} from '../protocol/messages/create-delegation-token.ts';
import { ExpireDelegationToken } from '../protocol/messages/expire-delegation-token.ts';
import { RenewDelegationToken } from '../protocol/messages/renew-delegation-token.ts';
import { randomUuid } from '../protocol/uuid.ts';
import { joinPrincipal, splitPrincipal } from '../security/principal.ts';
import { type ControllerNode, decisionHandler } from './decisions.ts';
import type { ControllerDecision } from './state.ts';

/** Any user who can log in may create tokens, so their number and their size are limited. */
const MAX_TOKENS = 10_000;
const MAX_PRINCIPALS_LENGTH = 4096;
const LONG_MAX = 2n ** 63n - 1n;

type CreateReply = Init<CreateDelegationTokenResponse>;

const min = (...values: bigint[]): bigint => values.reduce((a, b) => (a < b ? a : b));

/** Returns the period that a client asked for, up to the setting. Zero or less asks for the setting. */
function boundedPeriodMs(wantedMs: bigint, settingMs: number): bigint {
  return wantedMs > 0n ? min(wantedMs, BigInt(settingMs)) : BigInt(settingMs);
}

/** A request that names no owner asks for a token of the requester's own. */
export function ownerOf(request: CreateDelegationTokenRequest, requester: string): string {
  return request.ownerPrincipalName
    ? `${request.ownerPrincipalType}:${request.ownerPrincipalName}`
    : requester;
}

/** Returns the fields in which a response names a token's owner and its requester. */
export function principalFields(
  owner: string,
  requester: string,
): Pick<
  CreateReply,
  'principalType' | 'principalName' | 'tokenRequesterPrincipalType' | 'tokenRequesterPrincipalName'
> {
  const { principalType, principalName } = splitPrincipal(requester);
  return {
    ...splitPrincipal(owner),
    tokenRequesterPrincipalType: principalType,
    tokenRequesterPrincipalName: principalName,
  };
}

function requireSecret({ decisionContext, runner }: ControllerNode): string {
  const secret = tokenSecret(decisionContext.config);
  if (secret === undefined) throw new KafkaError('DELEGATION_TOKEN_AUTH_DISABLED');
  if (runner.machine.image.featureLevel('metadata.version') < MetadataVersion.DELEGATION_TOKENS)
    throw new KafkaError('UNSUPPORTED_VERSION');
  return secret;
}

function createToken(
  request: CreateDelegationTokenRequest,
  node: ControllerNode,
  owner: string,
  requester: string,
): ControllerDecision<CreateReply> {
  const secret = requireSecret(node);
  const { config, random, logger } = node.decisionContext;
  const renewers = request.renewers.map(joinPrincipal);
  const { size } = node.runner.machine.image.delegationTokens;
  if (size >= MAX_TOKENS || [owner, requester, ...renewers].join('').length > MAX_PRINCIPALS_LENGTH) {
    // The response has no field for a message.
    const problem =
      size >= MAX_TOKENS
        ? `the cluster has ${size} tokens; expire some`
        : `its principals have over ${MAX_PRINCIPALS_LENGTH} characters; name fewer renewers`;
    logger.warn({ problem }, 'Refused to create a delegation token');
    throw new KafkaError('POLICY_VIOLATION');
  }

  const issueTimestamp = BigInt(node.clock.nowMs());
  const lifetimeMs = boundedPeriodMs(request.maxLifetimeMs, config.get('delegation.token.max.lifetime.ms'));
  const maxTimestamp = min(issueTimestamp + lifetimeMs, LONG_MAX);
  const expirationTimestamp = min(
    issueTimestamp + BigInt(config.get('delegation.token.expiry.time.ms')),
    maxTimestamp,
  );
  const tokenId = randomUuid(random);
  const token = { owner, requester, renewers, issueTimestamp, maxTimestamp, expirationTimestamp, tokenId };
  return {
    records: [metadataRecord('DelegationTokenRecord', token)],
    reply: {
      ...principalFields(owner, requester),
      issueTimestampMs: issueTimestamp,
      expiryTimestampMs: expirationTimestamp,
      maxTimestampMs: maxTimestamp,
      tokenId,
      hmac: tokenHmac(tokenId, secret),
    },
  };
}

function findToken(hmac: Buffer, node: ControllerNode): DelegationToken {
  const token = node.runner.machine.image.delegationTokens.findByHmac(hmac, requireSecret(node));
  if (!token) throw new KafkaError('DELEGATION_TOKEN_NOT_FOUND');
  return token;
}

/** As in Kafka, neither the requester of a token nor a super user may change it, unless it is also a renewer. */
function checkRenewer({ owner, renewers }: DelegationToken, peer: Peer): void {
  if (!isInProcess(peer) && peer.principal !== owner && !renewers.includes(peer.principal))
    throw new KafkaError('DELEGATION_TOKEN_OWNER_MISMATCH');
}

function checkNotExpired(token: DelegationToken, { clock }: ControllerNode): void {
  if (isExpired(token, clock.nowMs())) throw new KafkaError('DELEGATION_TOKEN_EXPIRED');
}

function expireAfter(
  periodMs: bigint,
  token: DelegationToken,
  { clock }: ControllerNode,
): ControllerDecision<{ expiryTimestampMs: bigint }> {
  const expirationTimestamp = min(BigInt(clock.nowMs()) + periodMs, token.maxTimestamp);
  return {
    records: [metadataRecord('DelegationTokenRecord', { ...token, expirationTimestamp })],
    reply: { expiryTimestampMs: expirationTimestamp },
  };
}

const errorCodeOnly = ({ code }: KafkaError): { errorCode: number } => ({ errorCode: code });

export const tokenHandlers: RequestHandler<ControllerNode>[] = [
  decisionHandler(
    CreateDelegationToken,
    (request, node, _version, { peer: { principal } }) => {
      const owner = ownerOf(request, principal);
      try {
        return createToken(request, node, owner, principal);
      } catch (error) {
        return { reply: { errorCode: asKafkaError(error).code, ...principalFields(owner, principal) } };
      }
    },
    errorCodeOnly,
  ),
  decisionHandler(
    RenewDelegationToken,
    ({ hmac, renewPeriodMs }, node, _version, { peer }) => {
      const token = findToken(hmac, node);
      checkNotExpired(token, node);
      checkRenewer(token, peer);
      const longestMs = node.decisionContext.config.get('delegation.token.expiry.time.ms');
      return expireAfter(boundedPeriodMs(renewPeriodMs, longestMs), token, node);
    },
    errorCodeOnly,
  ),
  decisionHandler(
    ExpireDelegationToken,
    ({ hmac, expiryTimePeriodMs }, node, _version, { peer }) => {
      const token = findToken(hmac, node);
      checkRenewer(token, peer);
      if (expiryTimePeriodMs < 0n) {
        const records = [metadataRecord('RemoveDelegationTokenRecord', { tokenId: token.tokenId })];
        return { records, reply: { expiryTimestampMs: node.clock.nowMs() } };
      }
      checkNotExpired(token, node);
      return expireAfter(expiryTimePeriodMs, token, node);
    },
    errorCodeOnly,
  ),
];
