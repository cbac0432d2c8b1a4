// Edits a record as text, so that no number is rounded and what is not edited stays as it was.
import type { Field, Reject } from "./model";

/** Edits are what has been typed, by the place of the field in its record. */
export type Edits = Record<number, string>;

export function textOf({ json }: Field): string {
  return json.startsWith('"') ? JSON.parse(json) : json === "null" ? "" : json;
}

function isJSON(text: string) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** jsonOf keeps a text a text. Any other value is what was typed if that is JSON, and null if nothing was. */
export function jsonOf(field: Field, typed?: string) {
  const text = textOf(field);
  // A browser gives every line end of a text area as \n.
  if (typed === undefined || typed === text.replace(/\r\n?/g, "\n")) return field.json;
  if (field.json.startsWith('"')) return JSON.stringify(typed.replaceAll("\n", /\r\n?|\n/.exec(text)?.[0] ?? "\n"));
  return typed === "" ? "null" : isJSON(typed) ? typed : JSON.stringify(typed);
}

export const isEdited = ({ fields = [] }: Reject, edits: Edits = {}) => fields.some((field, i) => jsonOf(field, edits[i]) !== field.json);

export const isText = ({ fields = [] }: Reject) => fields.length === 1 && fields[0]?.name === "";

export function recordOf(reject: Reject, edits: Edits = {}) {
  const members = (reject.fields ?? []).map((field, i) => [JSON.stringify(field.name), jsonOf(field, edits[i])]);
  return isText(reject) ? (members[0]?.[1] ?? "null") : `{${members.map((member) => member.join(":")).join(",")}}`;
}
