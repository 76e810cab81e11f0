//! Who made a VRM, and on what terms.

use odori_motion::avatar::Meta;
use serde_json::Value;

use crate::model::items;

fn text(value: &Value, default: &str) -> String {
    value.as_str().map(str::trim).filter(|text| !text.is_empty()).unwrap_or(default).into()
}

pub fn read_v1(meta: &Value) -> Meta {
    Meta {
        name: text(&meta["name"], ""),
        authors: items(&meta["authors"])
            .iter()
            .map(|author| text(author, ""))
            .filter(|author| !author.is_empty())
            .collect(),
        copyright: text(&meta["copyrightInformation"], ""),
        contact: text(&meta["contactInformation"], ""),
        licence_name: "VRM Public License 1.0".into(),
        licence_url: text(&meta["otherLicenseUrl"], &text(&meta["licenseUrl"], "")),
        avatar_permission: text(&meta["avatarPermission"], "onlyAuthor"),
        commercial_usage: text(&meta["commercialUsage"], "personalNonProfit"),
        requires_credit: meta["creditNotation"] != "unnecessary",
        allows_redistribution: Some(meta["allowRedistribution"] == true),
    }
}

pub fn read_v0(meta: &Value) -> Meta {
    let licence = text(&meta["licenseName"], "Redistribution_Prohibited");
    let permission = match meta["allowedUserName"].as_str() {
        Some("Everyone") => "everyone",
        Some("ExplicitlyLicensedPerson") => "onlySeparatelyLicensedPerson",
        _ => "onlyAuthor",
    };
    Meta {
        name: text(&meta["title"], ""),
        authors: Some(text(&meta["author"], "")).filter(|author| !author.is_empty()).into_iter().collect(),
        copyright: String::new(),
        contact: text(&meta["contactInformation"], ""),
        licence_name: licence.replace('_', " "),
        licence_url: text(&meta["otherLicenseUrl"], &text(&meta["otherPermissionUrl"], "")),
        avatar_permission: permission.into(),
        commercial_usage: if meta["commercialUssageName"] == "Allow" { "personalProfit" } else { "personalNonProfit" }
            .into(),
        requires_credit: licence != "CC0",
        allows_redistribution: (licence != "Other").then(|| licence.starts_with("CC")),
    }
}
