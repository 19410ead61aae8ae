/**
 * The only limit on real time in `npm test`. A test waits for an event or a condition and never for a duration, so this
 * only has to end a hang. It is long enough for a machine whose cores are shared with dozens of busy processes.
 */
export const HANG_MS = 300_000;

/** A wait gives up a little before its test does, so that the failure says what was awaited. */
export const WAIT_MS = HANG_MS - 20_000;
