/** The client ids of Ottla's commands. The broker knows them too, so this file imports nothing. */

export const CLIENT_ID = 'ottla';

/**
 * The client id of `ottla topics` and `ottla groups`. They read every topic and group for their counts, and are not the
 * app under test. So the activity leaves those reads out, and only a fault that names this client id applies to them.
 */
export const ADMIN_CLIENT_ID = 'ottla-admin';

export const isOwnCommand = (clientId: string | null): boolean =>
  clientId === CLIENT_ID || clientId === ADMIN_CLIENT_ID;
