/**
 * A LeaveGroup, from v3, that names only this member asks Ottla to evict the members that have no connection. The reply
 * lists this id without an error, and then each evicted member. Kafka knows no such member, so it answers
 * UNKNOWN_MEMBER_ID and removes nobody.
 */
export const EVICT_MEMBER_ID = '__ottla_evict_disconnected_members';
