"""Visual output: plots, HTML reports, GIF animations and the replay viewer."""
