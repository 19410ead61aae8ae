import type { Scenario } from '../../harness/scenario.ts';
import { ADMIN_CASES } from './admin-cases.ts';
import { CLUSTER_CASES } from './cluster-cases.ts';
import { CORNER_SCENARIOS } from './corners.ts';
import { GROUP_CASES } from './group-cases.ts';
import type { Case } from './rights.ts';
import { RULE_SCENARIOS } from './rules.ts';
import { SHARE_GROUP_CASES } from './share-group-cases.ts';
import { TELEMETRY_CASES } from './telemetry-cases.ts';
import { TOKEN_CASES } from './token-cases.ts';
import { STREAMS_CASES, STREAMS_SCENARIOS } from './streams-cases.ts';
import { SHARE_FETCH_CASES } from './share-fetch-cases.ts';
import { TOPIC_CASES } from './topic-cases.ts';
import { TRANSACTION_CASES } from './transaction-cases.ts';

export const CASES: readonly Case[] = [
  ...TOKEN_CASES,
  ...TELEMETRY_CASES,
  ...TRANSACTION_CASES,
  ...TOPIC_CASES,
  ...GROUP_CASES,
  ...SHARE_GROUP_CASES,
  ...STREAMS_CASES,
  ...SHARE_FETCH_CASES,
  ...ADMIN_CASES,
  ...CLUSTER_CASES,
];
export const SCENARIOS: readonly Scenario[] = [
  ...CASES,
  ...RULE_SCENARIOS,
  ...CORNER_SCENARIOS,
  ...STREAMS_SCENARIOS,
];
