import type { ApiVersion } from '../../src/protocol/messages/api-versions.ts';
import { type Entry, UNANSWERED } from './transcript.ts';

/**
 * Returns the advertised (API, version) pairs that no transcript entry has an answer for. A closed connection counts as
 * an answer.
 */
export function unexercised(advertised: readonly ApiVersion[], entries: readonly Entry[]): string[] {
  const answered = entries.filter(({ reply }) => reply !== UNANSWERED);
  const seen = new Set(answered.map(({ apiKey, version }) => `API ${apiKey} v${version}`));
  return advertised
    .flatMap(({ apiKey, minVersion, maxVersion }) =>
      Array.from(
        { length: maxVersion - minVersion + 1 },
        (_, index) => `API ${apiKey} v${minVersion + index}`,
      ),
    )
    .filter((pair) => !seen.has(pair));
}
