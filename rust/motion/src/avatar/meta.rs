//! Who made an avatar, and on what terms.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Meta {
    pub name: String,
    pub authors: Vec<String>,
    pub copyright: String,
    pub contact: String,
    pub licence_name: String,
    pub licence_url: String,
    /// This and `commercial_usage` use VRM 1.0's terms, such as `onlyAuthor` and `personalNonProfit`.
    pub avatar_permission: String,
    pub commercial_usage: String,
    pub requires_credit: bool,
    /// `None` where only a linked licence can say.
    pub allows_redistribution: Option<bool>,
}
