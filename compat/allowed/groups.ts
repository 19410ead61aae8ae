import type { AllowedDifference } from '../harness/compare.ts';

export const GROUPS: readonly AllowedDifference[] = [];
