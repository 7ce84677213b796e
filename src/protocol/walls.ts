/** The wire format of connected walls. A wall reports its status on a WebSocket, and receives its assignment. */
import * as v from 'valibot';

/** `GET` lists the connected walls. `PATCH` with `?id=` changes the assignment of one. */
export const WALLS_PATH = '/live/walls';
export const WALL_SOCKET_PATH = '/live/walls/connect';
export const MAX_WALL_NAME_LENGTH = 60;
export const MAX_WALL_VEHICLE_COUNT = 64;

const NameSchema = v.pipe(v.string(), v.maxLength(MAX_WALL_NAME_LENGTH));
const IdSchema = v.pipe(v.string(), v.maxLength(256));
/** How long each page is shown. 0 means that the page does not change. */
const RotateSchema = v.union(
  [v.literal(0), v.pipe(v.number(), v.minValue(5), v.maxValue(1_800))],
  'must be 0, or from 5 to 1800',
);

export const WallStatusSchema = v.object({
  id: v.pipe(IdSchema, v.nonEmpty()),
  /** The name in the wall's address, or a generated one. */
  name: NameSchema,
  pages: v.pipe(v.array(v.object({ id: IdSchema, name: NameSchema })), v.maxLength(50)),
  pageId: IdSchema,
  /** The vehicles that the wall's server has. */
  vehicles: v.pipe(v.array(IdSchema), v.maxLength(MAX_WALL_VEHICLE_COUNT)),
  vehicle: v.optional(IdSchema),
  rotateS: RotateSchema,
});
export type WallStatus = v.InferOutput<typeof WallStatusSchema>;

/** Null clears a field, so that the wall's own address decides. */
export const WallChangesSchema = v.strictObject({
  name: v.nullish(NameSchema),
  pageId: v.nullish(IdSchema),
  vehicle: v.nullish(IdSchema),
  rotateS: v.nullish(RotateSchema),
});
export type WallChanges = v.InferOutput<typeof WallChangesSchema>;
export type WallAssignment = { [Field in keyof WallChanges]?: NonNullable<WallChanges[Field]> };
export const WALL_FIELDS = Object.keys(WallChangesSchema.entries) as (keyof WallChanges)[];

export interface ConnectedWall extends WallStatus {
  assignment: WallAssignment;
  /** How many screens have this id. All follow the assignment. */
  screenCount: number;
}

/** A wall answers each `heartbeat` with its status if that has changed. */
export type WallServerMessage = { type: 'heartbeat'; assignment?: WallAssignment } | { type: 'refusal'; error: string };
