import type { AllowedDifference } from '../harness/compare.ts';
import { ADMIN } from './admin.ts';
import { GROUPS } from './groups.ts';
import { RECORDS } from './records.ts';

/** Every way in which Ottla's replies may differ from Kafka's. An entry that matches nothing fails the suite. */
export const ALLOWED: readonly AllowedDifference[] = [...ADMIN, ...GROUPS, ...RECORDS];
