use std::path::PathBuf;
use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    match arguments.as_slice() {
        [folder] if !folder.to_string_lossy().starts_with('-') => match odori_sample::write_sample(folder) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                eprintln!("cannot write the sample to {}: {error}", folder.display());
                ExitCode::FAILURE
            }
        },
        _ => {
            eprintln!("usage: odori-sample FOLDER");
            ExitCode::from(2)
        }
    }
}
