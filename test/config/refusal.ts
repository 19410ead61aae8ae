import { expect } from 'vitest';
import type { ConfigInput } from '../../src/config/input.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { UserError } from '../../src/host/errors.ts';

/** Returns the message that refuses this input. The error must be a UserError, with no control characters. */
export function refusalOf(input: ConfigInput): string {
  try {
    resolveConfig(input);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    expect(error.message).not.toMatch(/\p{Cc}/u);
    return error.message;
  }
  throw new Error('The settings were accepted.');
}

export function fileOf(settings: Record<string, string>): Map<string, string> {
  return new Map(Object.entries(settings));
}
