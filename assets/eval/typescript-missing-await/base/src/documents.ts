import { Router } from "express";
import { db } from "./db";

export const documents = Router();

documents.put("/:id/title", async (req, res) => {
  const document = await db.documents.get(req.params.id);
  if (!document) {
    return res.sendStatus(404);
  }
  if (document.ownerId !== res.locals.userId) {
    return res.sendStatus(403);
  }
  await db.documents.update(document.id, { title: String(req.body.title) });
  res.sendStatus(204);
});
