/**
 * A LeaveGroup request of v3 or later that names only this member id asks Ottla to evict the group's members that have
 * no connection. The response lists this id without an error, followed by each evicted member. Kafka has no member with
 * this id, so it answers UNKNOWN_MEMBER_ID and removes nobody.
 */
export const EVICT_MEMBER_ID = '__ottla_evict_disconnected_members';
