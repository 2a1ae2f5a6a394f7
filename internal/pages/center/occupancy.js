/** @returns {Promise<import("./route.js").View>} */
export async function occupancyView() {
  return { title: "", content: [] };
}
