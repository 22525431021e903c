import { db } from "./db";

export async function canEdit(userId: string, documentId: string) {
  const grant = await db.grants.find({ userId, documentId });
  return grant?.role === "owner" || grant?.role === "editor";
}
